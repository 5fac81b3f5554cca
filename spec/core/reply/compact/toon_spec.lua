local compact_assertions = require("spec.support.compact_assertions")
local build_list, build_record = compact_assertions.build_list, compact_assertions.build_record
local check = compact_assertions.create_case_runner("toon", { describe = describe, it = it, assert = assert })

local LINE = build_record("sku:s qty:i note?:s")
local ORDER = build_record("lines:@line[] total?:n", { line = LINE })
local TWO = '{"lines":[{"sku":"A1","qty":2},{"sku":"007","qty":1}]}'
local TOTALLED = '{"lines":[{"sku":"A1","qty":2},{"sku":"007","qty":1}],"total":3}'
local BODY = "\n  A1,2\n  007,1"
local TABLE = "lines[2]{sku,qty}:" .. BODY

check("tables", ORDER, {
  { TABLE, TWO },
  { "\239\187\191lines[2]{sku,qty}:\r\n\tA1,2\r\n\t007,1\r\n", TWO },
  { "lines[]{sku,qty}:" .. BODY, TWO },
  { "lines[#2]{sku,qty}:" .. BODY, TWO },
  { "lines{sku,qty}:" .. BODY, TWO },
  { "lines [2]{sku, qty}:\n    A1, 2\n    007, 1", TWO },
  { "Lines[0]{QTY,Sku}:\n 2,A1\n 1,007", TWO },
  { "lines[2|]{sku|qty}:\n  A1|2\n  007|1", TWO },
  { "lines[2]{sku|qty}:\n  A1|2\n  007|1", TWO },
  { "lines[2\t]{sku\tqty}:\n  A1\t2\n  007\t1", TWO },
  { "lines[2]{sku,qty}:\n  A1,2\n\n  # the last one\n  007,1", TWO },
  { "lines[2]{sku,qty,note}:\n  A1,2,null\n  007,1,null", TWO },
  { TABLE .. "\ntotal: 3", TOTALLED },
  { "lines[N]{sku,qty}:\nA1,2\n007,1\ntotal: 3", TOTALLED },
  { "order:\n  lines[2]{sku,qty}:\n    A1,2\n    007,1", TWO },
  { "lines[1]{sku,qty}:\n  #1,2", '{"lines":[{"sku":"#1","qty":2}]}' },
  { 'lines[1]{sku,qty,note}:\n  09:30,2,"a, b"', '{"lines":[{"sku":"09:30","qty":2,"note":"a, b"}]}' },
  { "lines: []", '{"lines":[]}' },
  { "lines[0]:", '{"lines":[]}' },
  { "lines[0]{sku,qty}:", '{"lines":[]}' },
  { "lines[3]{sku,qty}:" .. BODY, kind = "truncated" },
  { "lines[3]{sku,qty}:" .. BODY .. "\ntotal: 3", kind = "truncated" },
  { "lines[2]{sku,qty}:", kind = "truncated" },
  { "lines[N]{sku,qty}:" },
  { "lines[2]{sku,qty}: A1,2" },
  { "lines[2]{sku,qty}:\n  A1,2\n  007" },
  { "lines[1]{sku,qty}:\n  A1,2,x" },
  { "lines[1]{sku,qty}:\n  A1|2" },
  { "lines[1]{sku,qty,note}:\n  A1,2" },
  { "lines[1]{sku,qty,note}:\n  A1,2," },
  { "lines[1]{sku,qty,note}:\n  A1,2,N/A" },
  { "lines[1]{sku,qty,sku}:\n  A1,2,B7" },
  { "lines[1]{sku,qty,colour}:\n  A1,2,red" },
  { "lines[2]{sku,qty}:\n  - A1,2\n  - B7,1" },
  { "lines[2]{sku,qty}:\n  A1,2\n  also: B7,1" },
  { "lines[3]{sku,qty}:" .. BODY .. "\n  ..." },
  { "lines[N]{sku,qty}:" .. BODY .. "\n  # ... 40 more" },
  { "lines[N]{sku,qty}:" .. BODY .. "\n  # B7,1" },
  { TABLE .. "\n..." },
  { TABLE .. "\nB7,1" },
  { TABLE .. "\n\nB7, 1" },
  { TABLE .. "\n  total: 3" },
})

check("lists of objects", ORDER, {
  { "lines[2]:\n  - sku: A1\n    qty: 2\n  - qty: 1\n    sku: 007", TWO },
  { "lines:\n- sku: A1\n  qty: 2\n- sku: 007\n  qty: 1\ntotal: 3", TOTALLED },
  { "lines:\n  -\n    sku: A1\n    qty: 2\n  -   sku: 007\n      qty: 1", TWO },
  { 'lines: [{"sku":"A1","qty":2},{"sku":"007","qty":1}]', TWO },
  { "lines[3]:\n  - sku: A1\n    qty: 2", kind = "truncated" },
  { "lines[2]:\n  - sku: A1\n    qty: 2\n    sku: B7\n    qty: 1" },
  { "lines[1]:\n  - sku: A1\n  qty: 2" },
  { "lines[1]:\n  - sku: A1\n    qty: 2\n      note: x" },
  { "lines[1]:\n  - sku: A1, note: x\n    qty: 2" },
  { "lines:\n  - sku: A1\n    qty: 2\n  - ..." },
  { "lines:\n  - sku: A1\n    qty: 2\n  -" },
  { "lines[1]:\n  A1,2" },
})

check("what lies round the answer", ORDER, {
  { "Here is the order in TOON:\n" .. TABLE .. "\nLet me know if that helps, or not.", TWO },
  { "toon\n" .. TABLE, TWO },
  { "Result:\n  lines[2]{sku,qty}:\n    A1,2\n    007,1", TWO },
  { "See the list[1] below.\n\n" .. TABLE, TWO },
  { "```yaml\n# the order\n" .. TABLE .. "\n```\nNote: prices are left to you.", TWO },
  { "<thinking>\nlines[1]{sku,qty}:\n  Z9,5\n</thinking>\n" .. TABLE .. "<|eot_id|>", TWO },
  { TABLE .. "\n\n" .. TABLE, TWO },
  { "lines[2]{sku,qty}:\nA1,2\n007,1\nLet me know, thanks", TWO },
  { '{\n  "lines": [\n    {"sku": "A1", "qty": 2},\n    {"sku": "007", "qty": 1}\n  ]\n}', TWO },
  { TABLE .. "\n\nlines[1]{sku,qty}:\n  Z9,5", kind = "ambiguous" },
  { TABLE .. "\nlines[1]{sku,qty}:\n  Z9,5", kind = "ambiguous" },
  { TABLE .. "\n\n" .. TABLE .. "\ntotal: 3", kind = "ambiguous" },
  { TABLE .. "\nThe sum comes next.\ntotal: 3" },
  { TABLE .. "\n\nNote: I guessed." },
  { TABLE .. "\n\nOops, there were three of A1." },
  { TABLE .. '\n\n{"lines":[]}', kind = "ambiguous" },
  { "<think>\n" .. TABLE },
  { "The format looks like this example:\n" .. TABLE },
  { "I cannot read the order.", kind = "no_answer" },
})

local TICKET = build_record("title:s tags:s[] owner?:s? count?:i")
local function titled(title)
  return '{"title":' .. title .. ',"tags":[]}'
end
local function tagged(tags)
  return '{"title":"T","tags":' .. tags .. "}"
end

check("text and YAML's habits", TICKET, {
  { "tags: []\ntitle: 1.50", titled('"1.50"') },
  { "tags: []\ntitle:no", titled('"no"') },
  { "tags: []\ntitle: Crash: a, b | c", titled('"Crash: a, b | c"') },
  { 'tags: []\ntitle: "a # b\\n"', titled('"a # b\\n"') },
  { "---\ntags: []\n**title**: T", titled('"T"') },
  { "tags:\ntitle: T", titled('"T"') },
  { "tags: []\ntitle: T\nowner: null", '{"title":"T","tags":[],"owner":null}' },
  { "tags: []\ntitle: It crashes at login.\n\nLet me know if you need more.", titled('"It crashes at login."') },
  { "tags: []\ntitle:" },
  { "tags: []\ntitle: null" },
  { "tags: []\ntitle: T\nowner: None" },
  { "tags: []\ntitle: T\nowner: ~" },
  { "tags: []\ntitle: T\nowner:" },
  { "tags: []\ntitle: 'It''s'", titled('"It\'s"') },
  { "tags: []\ntitle: T # short" },
  { "tags: []\ntitle: T\ncount: 3 # about" },
  { "tags: []\ntitle: &a T" },
  { "tags: []\ntitle: !!str 5" },
  { "tags: []\ntitle: |\n  one\n  two" },
  { "tags: []\ntitle: >-\n  one" },
  { "tags: []\ntitle: one\n  two" },
  { "tags: []\ntitle: one\ntwo" },
  { "tags: []\ntitle:\n  one" },
  { "tags: []\ntitle:\n  text: one" },
  { 'tags: []\ntitle: "one\ntwo"' },
  { "tags: []\ntitle: First paragraph.\n\nSecond paragraph." },
  { "tags: []\ntitle: T, count: 3" },
  { "tags: []\ntitle: T\n  count: 3" },
  { "tags: []\ntitle: T\ntitle: U" },
  { "title: string\ntags[1]: string" },
})

check("lists of text", TICKET, {
  { "title: T\ntags[2]: a,007", tagged('["a","007"]') },
  { "title: T\ntags[2]: [a, b]", tagged('["a","b"]') },
  { "title: T\ntags[1]: a,b", tagged('["a","b"]') },
  { "title: T\ntags[N]: a, b", tagged('["a","b"]') },
  { "title: T\ntags[2|]: a, b|c", tagged('["a, b","c"]') },
  { "title: T\ntags[2]: none,a;b", tagged('["none","a;b"]') },
  { "title: T\ntags: a, b", tagged('["a","b"]') },
  { "title: T\ntags: a", tagged('["a"]') },
  { 'title: T\ntags: ["a", "b"]', tagged('["a","b"]') },
  { "title: T\ntags[2]:\n  - a, b\n  - https://a.example", tagged('["a, b","https://a.example"]') },
  { "tags:\n- a\n- 09:30\ntitle: T", tagged('["a","09:30"]') },
  { "title: T\ntags[3]: a,b", kind = "truncated" },
  { "title: T\ntags[2]: a|b" },
  { "title: T\ntags[1]: Paris, Texas" },
  { "title: T\ntags[0]: none" },
  { "title: T\ntags[3]: a,b,..." },
  { "title: T\ntags[3]: a,b," },
  { "title: T\ntags[2]: 'a','b'" },
  { "title: 'T'\ntags[2]: 'a',‘b’", tagged('["a","b"]') },
  { "title：T\ntags[2]：a,b", tagged('["a","b"]') },
  { 'title: T\ntags: "a,b"' },
  { "title: T\ntags: None" },
  { "title: T\ntags: [a, b" },
  { "title: T\ntags: [\n  a,\n  b\n]" },
  { "title: T\ntags[2]: a,b\n  - c" },
  { "title: T\ntags[2]:\n  a,b" },
  { "title: T\ntags:\n  - a\n  - etc." },
  { "title: T\ntags:\n  - a\n    b" },
  { "title: T\ntags:\n  - a\n    - b" },
  { "title: T\ntags:\n  - - a" },
  { "title: T\ntags:\n  - todo: call Ada" },
  { "title: T\ntags:\n  * a\n  * b" },
  { "title: T\ntags:\n1. a\n2. b" },
  { "title: T\ntags:\na, b" },
  { "title: T\ntags:\nThere are several of them." },
  { "title: T\ntags:\n\n- Let me know if you want some." },
})

local PEOPLE = '[{"name":"Ada","city":"Oslo"},{"name":"Bob","city":"Lima"}]'
check("a list at the root", build_list(build_record("name:s city:s")), {
  { "[2]{name,city}:\n  Ada,Oslo\n  Bob,Lima", PEOPLE },
  { "people[2]{name,city}:\n  Ada,Oslo\n  Bob,Lima", PEOPLE },
  { "Here they are:\n- name: Ada\n  city: Oslo\n- name: Bob\n  city: Lima", PEOPLE },
  { "[]", "[]" },
  { "[N]{name,city}:\nAda,Oslo\nThat is all, thanks" },
  { "[1]{name,city}:\nAda,Oslo\nSorry, no more" },
  { "[2]{name,city}:\nAda,Oslo\nSorry, no more" },
  { "[1]{name,city}:\n  Ada,Oslo\n  That is everyone, I think." },
  { "[2]{name,city}:\n  name,city\n  Ada,Oslo" },
  { "[1]{name,city}:\n  Ada,Oslo\ncount: 1" },
  { "[1]{name,city}:\n  Ada,Oslo;" },
  { "[1]{name,city}:\n  Ada,Oslo]" },
  { "[N]{name,city}:\n  Ada,Oslo..." },
  { "[N]{name,city}:\n  =,=\n  Ada,Oslo" },
})

check("a list of scalars at the root", build_list({ type = "integer" }), {
  { "[3]: 1,2,3", "[1,2,3]" },
  { "[1, 2, 3]", "[1,2,3]" },
  { "- 1\n- 2", "[1,2]" },
  { "[7]", "[7]" },
  { "[2]: 1,200,3" },
  { "[3] 1,2,3" },
  { "[3]\n1,2,3" },
  { "[2]\n  - 1\n  - 2" },
  { "sizes[3]\n1,2,3" },
  { "As shown in [1], it fails." },
  { "I cannot, because of rules:\n- 1\n- 2" },
})

check("nested shapes", {
  type = "object",
  properties = {
    grid = build_list(build_list({ type = "integer" })),
    ages = { type = "object", additionalProperties = build_record("age:i zip:s") },
    people = build_list(build_record("id:i home:@home", { home = build_record("zip:s") })),
    meta = { type = "object" },
  },
}, {
  { "grid[2]:\n  - [2]: 1,2\n  - [0]:", '{"grid":[[1,2],[]]}' },
  { "grid:\n  - [1, 2]\n  - [3]", '{"grid":[[1,2],[3]]}' },
  { "ages[1:]{age,zip}:\n  Ada Byron: 36,0150", '{"ages":{"Ada Byron":{"age":36,"zip":"0150"}}}' },
  { "people[1]{id,home{zip}}:\n  1,12345", '{"people":[{"id":1,"home":{"zip":"12345"}}]}' },
  { "meta:", '{"meta":{}}' },
  { "meta:\n  a: 1\n  b c: x, y\n  d[2]: true,null", '{"meta":{"a":1,"b c":"x, y","d":[true,null]}}' },
  { "grid[1]:\n  - [3]: 1,2", kind = "truncated" },
  { "ages[2:]{age,zip}:\n  Ada: 36,1", kind = "truncated" },
  { "Sorry: I have no data.", kind = "no_answer" },
  { "reason: there is no data" },
  { "type: object\nproperties:\n  grid:\n    type: array" },
})

check("a scalar at the root", { type = "string" }, {
  { '"a: b"', '"a: b"' },
  { "I cannot answer that." },
})
