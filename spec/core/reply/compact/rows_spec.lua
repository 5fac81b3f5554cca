local compact_assertions = require("spec.support.compact_assertions")
local build_list, build_record = compact_assertions.build_list, compact_assertions.build_record
local check = compact_assertions.create_case_runner("rows", { describe = describe, it = it, assert = assert })

local ITEMS = build_list(build_record("id:s name:s score:n"))
local TWO = '[{"id":"1","name":"Lamp","score":0.5},{"id":"2","name":"Desk","score":3}]'
local ROWS = "1|Lamp|0.5\n2|Desk|3"

check("headers", ITEMS, {
  { ROWS, TWO },
  { "\239\187\1911 | Lamp | 0.5\r\n2 | Desk | 3\r\n", TWO },
  { "TOONv1\n" .. ROWS, TWO },
  { "toonv1|fields=id, name, score|rows=2\n\n" .. ROWS, TWO },
  { "TOONv1 | count=1 | fields=id,name,score\n" .. ROWS, TWO },
  { "fields=score,name,id\n0.5|Lamp|1\n3|Desk|2", TWO },
  { "id|name|score\n" .. ROWS, TWO },
  { "Name|ID|Score\nLamp|1|0.5\nDesk|2|3", TWO },
  { "TOONv1 | fields=id,name,score\nid|name|score\n" .. ROWS, TWO },
  { "| **id** | `name` | score |\n|:--|:-:|--:|\n| 1 | Lamp | 0.5 |\n| 2 | Desk | 3 |", TWO },
  { "id | name | score\n--- | --- | ---\n" .. ROWS, TWO },
  { "|1|Lamp|0.5|\n|2|Desk|3|", TWO },
  { "id|name|score\n==|====|═════\n" .. ROWS, TWO },
  { "id|name|score|\n1|Lamp|0.5|\n2|Desk|3|", TWO },
  { "1|Lamp|0.5|\n2|Desk|3", kind = "syntax" },
  { "id｜name｜score\n1｜Lamp｜0.5\n2 ｜ Desk ｜ 3", TWO },
  { "1｜Lamp｜0.5\n2｜Desk｜oak｜3", kind = "syntax" },
  { "3｜Sofa｜1。\n" .. ROWS },
  { "[]", "[]" },
  { "TOONv1 | fields=id,name,score | rows=0", "[]" },
  { "TOONv1 | fields=id,name,score | rows=3\n" .. ROWS, kind = "truncated" },
  { "TOONv1 | rows=99999999999999999999\n" .. ROWS, kind = "truncated" },
  { "TOONv1 | fields=id,name,score" },
  { "id|name|score" },
  { "TOONv2 | fields=id,name,score\n" .. ROWS },
  { "TOONv1 | fields=id,name,score | page=1\n" .. ROWS },
  { "TOONv1 | fields=id,name\n" .. ROWS },
  { "TOONv1 | fields=id,title,score\n" .. ROWS },
  { "TOONv1 | fields=id,id,score\n" .. ROWS },
  { "TOONv1 | fields=id,,score\n" .. ROWS },
  { "TOONv1 | fields=id,name,score\nname|id|score\n" .. ROWS },
  { "name,id,score\n" .. ROWS },
  { "Columns: name, id, score.\n" .. ROWS },
  { "Here are the rows (name|id|score):\n" .. ROWS },
  { "items[3]{name,id,score}:\n" .. ROWS },
  { "| id | title | score |\n|---|---|---|\n| 1 | Lamp | 0.5 |" },
  { "| 1 | Lamp | 0.5 |\n2|Desk|3" },
})

check("cells", ITEMS, {
  { '007|"a|b"|1', '[{"id":"007","name":"a|b","score":1}]' },
  { 'true|5" nail, steel|1', '[{"id":"true","name":"5\\" nail, steel","score":1}]' },
  { '1|""|"2"', '[{"id":"1","name":"","score":2}]' },
  { '1|"{\\"a\\":1}"|2', '[{"id":"1","name":"{\\"a\\":1}","score":2}]' },
  { "#1|Dune: Part Two; extended|-2", '[{"id":"#1","name":"Dune: Part Two; extended","score":-2}]' },
  { "1|Lamp|shade|0.5", kind = "syntax" },
  { "1|Lamp", kind = "syntax" },
  { "1|Lamp|0.5|2|Desk|3" },
  { "1|0.5|Lamp", kind = "invalid" },
  { "1|Lamp|" },
  { "1||0.5" },
  { "1|null|0.5" },
  { "1|Lamp\\|0.5" },
  { "1|**Lamp**|0.5" },
  { "1|...|0.5" },
  { "1|one<br>two|0.5" },
  { "id:1|name:Lamp|0.5" },
  { "id=1|name=Lamp|0.5" },
  { "- 1|Lamp|0.5\n- 2|Desk|3" },
  { "1. 7|Lamp|0.5\n2. 8|Desk|3" },
  { "<items>1|Lamp|0.5" },
  { "Answer: 1|Lamp|0.5" },
  { "Here you go: 1|Lamp|0.5" },
  { "Sure! 1|Lamp|0.5" },
  { "Answer:1|Lamp|0.5" },
  { "结果：1|Lamp|0.5" },
  { "Here are the rows 1|Lamp|0.5" },
  { "1|Low|1\n2|“Heroes”|2" },
  { "Row 1: 7|Lamp|0.5\nRow 2: 8|Desk|3" },
})

check("what lies round them", ITEMS, {
  { "Here are the rows:\n" .. ROWS, TWO },
  { "Here are the rows (id|name|score):\n" .. ROWS, TWO },
  { "Here are the 2 items:\n" .. ROWS, TWO },
  { "```\n" .. ROWS .. "\n```\nBoth are in stock.", TWO },
  { ROWS .. "\n\nBoth are in stock.", TWO },
  { ROWS .. "\nLet me know if you need more rows.", TWO },
  { "1|Lamp|0.5\n\n2|Desk|3", TWO },
  { "<think>\n9|Sofa|1\n</think>\n" .. ROWS .. "</s>", TWO },
  { "```\n" .. ROWS .. "\n```\nOnce more:\n```\n" .. ROWS .. "\n```", TWO },
  { TWO, TWO },
  { '[\n  {"id": "1", "name": "a|b|c", "score": 1}\n]', '[{"id":"1","name":"a|b|c","score":1}]' },
  { ROWS .. "\n..." },
  { ROWS .. "\n...|...|..." },
  { ROWS .. "\n\n(and 40 more rows)" },
  { ROWS .. "\n\n(12 weitere Zeilen)" },
  { ROWS .. "\n\nThere are 12 more products." },
  { ROWS .. "\n\nusw." },
  { "id|name|score\n-|-|-\n" .. ROWS, TWO },
  { ROWS .. "\n\n[40 further items]" },
  { ROWS .. "\n\nThe remaining items are omitted for brevity." },
  { "```\n" .. ROWS .. "\n```\n... and so on." },
  { "```\n" .. ROWS .. "\n```\n[...]" },
  { "1|Lamp|0.5\n...\n9|Desk|3" },
  { "Here are the first 2 of 50 items:\n" .. ROWS },
  { "Here are the 3 items:\n" .. ROWS },
  { "items[3]:\n" .. ROWS },
  { ROWS .. "\n\nPage 1 of 3." },
  { ROWS .. "\n3" },
  { ("```\n" .. ROWS .. "\n```\n"):rep(9), kind = "ambiguous" },
  { ROWS .. "\n\nSofa" },
  { ROWS .. "\n3,Sofa,1" },
  { ROWS .. "\n\n3, Sofa, 1" },
  { "3\tSofa\t1\n" .. ROWS },
  { "1|Lamp|0.5\nAnd also:\n2|Desk|3", kind = "ambiguous" },
  { ROWS .. "\n\n1|Lamp|0.6\n2|Desk|3", kind = "ambiguous" },
  { ROWS .. "\n\n3|Sofa|1\n4|Rug|2", kind = "ambiguous" },
  { "id|name|score\n1|Lamp|0.5\nid|name|score\n2|Desk|3" },
  { "TOONv1\n1|Lamp|0.5\nTOONv1\n2|Desk|3", kind = "ambiguous" },
  { ROWS .. "\n\n[]" },
  { "[]\n" .. ROWS },
  { ROWS .. '\n\n[{"id":"3","name":"Sofa","score":1}]', kind = "ambiguous" },
  { ROWS .. "\n\nWait, the desk scores 4." },
  { "I found no items.", kind = "no_answer" },
})

local PLACES = '[{"city":"Oslo","country":"Norway"},{"city":"Lima","country":"Peru"}]'
check("columns that take any text", build_list(build_record("city:s country:s")), {
  { "Oslo|Norway\nLima|Peru", PLACES },
  { "country|city\nNorway|Oslo\nPeru|Lima", PLACES },
  { "TOONv1 | rows=2\nOslo|Norway\n\nLima|Peru", PLACES },
  { 'TOONv1\n"city"|"country"', '[{"city":"city","country":"country"}]' },
  { "city|country" },
  { "string|string" },
  { "<city>|<country>" },
  { '"city"|"country"\n"Oslo"|"Norway"' },
  { "city|nation\nOslo|Norway" },
  { "City name|Country name\nOslo|Norway" },
  { "Oslo|Norway\n---|---\nLima|Peru" },
  { "Oslo|Norway\nLima|Peru\n---|---" },
  { "city:Oslo|country:Norway" },
  { "I use the format city|country:\nOslo|Norway" },
  { "Sorry, I can't list city|country pairs." },
  { "The text names no places | none were found." },
  { "Oslo|Norway\nLet me know if you want a | between them" },
  { "Oslo|Norway\nEach line has a | in it." },
  { "Oslo | Norway\nEach line has a | in it." },
  { "Oslo|Norway\n\nThe separator is|as asked." },
  { "Oslo|Norway\nand Sweden" },
  { "Oslo|Norway\nIt lies in the north." },
  { "Oslo|Norway\netc.|etc." },
  { "city|country\n=|=\nOslo|Norway" },
  { "city|country\n+|-\nOslo|Norway" },
  { "Oslo|Norway\n?|?" },
})

local PERSON = build_record("name:s age?:i")
check(
  "absent, null, lists and nested records",
  build_list(build_record("id?:i tags:s[] rank:n? owner?:@p", { p = PERSON })),
  {
    { "1|a,b|2|Ada|36", '[{"id":1,"tags":["a","b"],"rank":2,"owner":{"name":"Ada","age":36}}]' },
    { "|[]|null||", '[{"tags":[],"rank":null}]' },
    { "null|||Ada|", '[{"tags":[],"rank":null,"owner":{"name":"Ada"}}]' },
    { "| | a | 1 | | |", '[{"tags":["a"],"rank":1}]' },
    { "owner.name|rank|tags\nAda|1|a", '[{"tags":["a"],"rank":1,"owner":{"name":"Ada"}}]' },
    { "1|a|2||36" },
    { "1|a|2|Ada" },
    { "| a | 1 | Ada |" },
    { "1|a|b|2|Ada|36" },
    { "1|a;b|2|Ada|36" },
    { "1|-|2|Ada|36" },
    { "1|a|2|N/A|" },
  }
)

check("a typed column that may be blank", build_list(build_record("name:s role:s age?:i")), {
  { "Ada|dev|\nBob|ops|4", '[{"name":"Ada","role":"dev"},{"name":"Bob","role":"ops","age":4}]' },
  { "Name|Role|\nAda|dev|3" },
  { "Ada|dev|3\n\nNo|others|" },
  { "Ada|dev\nBob|ops" },
  { "Ada|dev...|" },
  { "1|Ada|dev|\n2|Bob|ops|" },
})

check("an open record", build_list(build_record("qty:i sku:s", nil, true)), {
  { "| colour | sku | qty |\n|---|---|---|\n| red | A1 | 2 |", '[{"colour":"red","sku":"A1","qty":2}]' },
})

check("one record", build_record("id:s ok:b"), {
  { "007|true", '{"id":"007","ok":true}' },
  { "ok|id\nfalse|1", '{"id":"1","ok":false}' },
  { "1|true\n2|false", kind = "ambiguous" },
  { "[]" },
})

check("a wrapped list", build_record("lines:@line[]", { line = build_record("sku:s qty:i") }), {
  { "A1|2\n007|1", '{"lines":[{"sku":"A1","qty":2},{"sku":"007","qty":1}]}' },
  { "[]", '{"lines":[]}' },
  { '{"lines":[]}', '{"lines":[]}' },
  { "A1|2.5" },
})

check("one column needs a header", build_list(build_record("name:s")), {
  { "TOONv1 | fields=name\nAda\nBob", '[{"name":"Ada"},{"name":"Bob"}]' },
  { "I cannot name anyone" },
})

check("a schema without records takes JSON alone", build_list({ type = "string" }), {
  { '["a|b"]', '["a|b"]' },
  { "a|b" },
})
