local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")
local assert_all_parse_as, assert_cases, build_object =
  reply_assertions.assert_all_parse_as, reply_assertions.assert_cases, reply_assertions.build_object
local REFUSED = reply_assertions.REFUSED

local PAIR = build_object("a:string", "b?:integer")
local TEXTS = build_object("a:string", "b?:string")

--- Each string, written between quotes with nothing escaped, must come back as it is.
local function as_written(quote, strings)
  local cases = {}
  for _, text in ipairs(strings) do
    local written, json = quote .. text .. quote, sieve.json.encode(text)
    cases[#cases + 1] = { '{"a": ' .. written .. ', "b": 1}', '{"a":' .. json .. ',"b":1}' }
    cases[#cases + 1] = { '{\n  "b": 1,\n  "a": ' .. written .. "\n}", '{"a":' .. json .. ',"b":1}' }
  end
  assert_cases(PAIR, cases)
end

local function refused_strings(strings)
  for index, text in ipairs(strings) do
    strings[index] = '{"a": "' .. text .. '", "b": 1}'
  end
  assert_all_parse_as(PAIR, REFUSED, strings)
end

describe("mending strings", function()
  it("keeps quotes that were not escaped", function()
    as_written('"', {
      'He said "no" twice',
      '"Quoted" at the start',
      'ends with "a quote"',
      'the "a", "b" and "c" keys',
      'a 27" screen',
      "a 5'11\" tall man",
      'a 3" x 5" card',
      'a pipe of 3", brass',
      'it is 12"',
      'print("hi")',
      'call f("a", "b") now',
      'row["id"] = 1',
      '<img alt="" src="/a.png">',
      '<a href="#top">up</a>',
      '<a href="//cdn.example.com">x</a>',
      'she said, "Stop." Then left',
      'she said "Stop!", then left',
      'the ("new") one',
      '他说"你好"然后走了',
      'Он сказал "да" и ушёл',
      'line one\n"two" three',
      'a "b"; c',
      'Er sagte „Hallo" zu mir',
      'said "hi” to me',
      'set it to "" to clear',
      'if (a) { return "y"; }',
      "40°26'46\"N",
      'The "Best": a review',
      '"To be" she said, "or not"',
      '{"k": ["v", 1]}',
    })
    as_written(
      "'",
      { "it's", "l'été d'Anna", "the dogs' bowls", "rock 'n' roll", "the '90s", 'say "hi"', "O'Neil's" }
    )
    as_written('"', { "a\tb", "a\r\nb", "\n", "a “b”, c\n", "x\n}\ny", "a\1b", "// no\n# comment /* here */" })
    assert_cases(TEXTS, {
      { "{“a”: “she said “hi” twice”}", '{"a":"she said “hi” twice"}' },
      { '{“a”: “say "hi"”}', '{"a":"say \\"hi\\""}' },
      { "{‘a’: ‘it’s here’}", '{"a":"it’s here"}' },
      { '{"a": "x：y，z",}', '{"a":"x：y，z"}' },
    })
  end)

  it("refuses quotes that leave the end of a string open", function()
    refused_strings({
      'He said "hi',
      'set "mode": "fast" there',
      'x" + name + "y',
      'x "+name+" y',
      'He said ""hi"" ok',
      '"hi"',
      'f = {"a"} ok',
      'x" junk',
      'yes" or "no',
      '3" #4 pipe",\n"c": "',
    })
    assert_all_parse_as("[string]", REFUSED, { '["He said "yes", "no" and left"]', '["a "b", "c"]', "['it's, 'b']" })
    assert_all_parse_as(
      TEXTS,
      REFUSED,
      { '{"a": "say "x", "b": "y" ok"}', '{"a": "x, "b": "y"}', '{"a": "x,\n"b": "y"}' }
    )
  end)

  it("keeps the backslashes of paths, patterns and formulas", function()
    as_written('"', {
      [[C:\Users\tom\new\file.txt]],
      [[C:\users\bob]],
      [[C:\Program Files\new app\bin]],
      [[C:\Users\bob\]],
      [[C:\temp\_old]],
      [[D:\backup\2024]],
      [[D:\data\01\raw]],
      [[\\server\share\notes]],
      [[..\src\test\run.bat]],
      [[%APPDATA%\Tool\temp]],
      [[src\main\resources]],
      [[HKLM\Software\Vendor]],
      [[CORP\jsmith]],
      [[Open C:\Program Files\tool\bin now]],
      [[Saved to C:\Users\ann\notes.txt today]],
      [[\d+\.\d+]],
      [[^\s*\t\w+\n$]],
      [[\bcat\b\s+]],
      [[^\(\d{3}\) \d{4}$]],
      [[example\.com]],
      [[^[\x00-\x1f]+$]],
      [[\alpha + \beta]],
      [[\frac{\pi}{2} \times \theta]],
      [[\sum_{i} \nu_i \to \infty]],
      [[\(x^2\)]],
      [[\underline{x} \neq \left( y \right)]],
    })
    assert_cases(TEXTS, {
      { [[{"a": "\ud83d\ude00 C:\\dir\\",}]], [[{"a":"😀 C:\\dir\\"}]] },
      { [[{"a": "it\'s\nhere"}]], [[{"a":"it's\nhere"}]] },
      { [[{"a": "snake\_case \"x\""}]], [[{"a":"snake_case \"x\""}]] },
      { [[{'a': 'caf\xe9 \U0001F600 \u{41}'}]], '{"a":"café 😀 A"}' },
      { [[{"a": "C:\Dir\x", "b": "Line one\ntwo"}]], [[{"a":"C:\\Dir\\x","b":"Line one\ntwo"}]] },
      { [[{"a": "logs\new", "b": "C:\Dir\x"}]], "ambiguous" },
    })
    refused_strings({
      [[First line\nthen C:\Users\bob]],
      [[C:\Users\bob\nThen restart]],
      [[Use \d for digits.\nUse \w for words]],
      [[C:\\Users\Bob]],
      [[^\\d+\.\\d+$]],
      [[costs \$5]],
      [[bell\a]],
      [[\e[0m]],
      [[\*bold\*]],
      [[¯\_(ツ)_/¯]],
      [[caf\u00e]],
      [[\ud83d alone]],
      [[caf\xc3\xa9]],
      [[\u00e9 and \d]],
      [[it\'s in C:\Dir]],
      "one \\\n two",
    })
  end)

  it("keeps the backslashes of a drive path whose escapes are all valid", function()
    as_written('"', { [[C:\temp\new]], [[c:\bin]], [[D:\reports]], [[E:\trips\train.txt]], [[B:\nightly\builds]] })
  end)

  it("refuses valid escapes only where they were plainly meant literally", function()
    refused_strings({
      [[D:\training data\raw]],
      [[The file D:\tickets\new.txt is]],
      [[Saved in C:\temp today]],
      [[.\build\tests]],
      [[\\nas\backup]],
      [[docs\readme.md]],
      [[\bword\b]],
    })
    local cases = {}
    for index, text in ipairs({
      [[Plan C:\nrun away]],
      [[Q:\nwhy\nA:\nbecause]],
      [[In C:\nint main() {}]],
      [[for x in X:\n\tpass]],
      [[Option D:\nnone]],
      [[name\ttitle\tnotes\nann\ttop\tnone]],
      [[a.txt\nb.txt]],
      [[Makefile\nmain.c]],
      [[one\ntwo\n\ntext\ttan]],
      [[Price: $\nuse less]],
      [[page\fnext]],
      [[if x {\n\top{}\n\text{}\n\tan(1)\n\times\n\ttext(]],
      [[\top{]],
      [[so \nnot a word]],
      [[def f():\n\to = 1]],
      [[Q:\nwhat is it\nanswer me]],
      [[a\bb\fc]],
      [[C:\\temp\\new and \\frac{1}{2}]],
      [[line\r\nright]],
      [[if one\nexists, use it]],
      [[x = 1\nu_max = 3]],
      [[\to A bullet]],
      [[\\a\nb\n!]],
      [[\\json{\ttemp},]],
      [[\u001b\bword\b]],
    }) do
      cases[index] = { '{"a": "' .. text .. '"}', '{"a": "' .. text .. '"}', repairs = "" }
    end
    assert_cases(PAIR, cases)
  end)

  it("names the backslash when the whole reply is a string in doubt", function()
    assert_all_parse_as('{"type":"string"}', "ambiguous", { [["\nu = 3"]], [[ "\\nas\backup" ]] })
  end)

  it("refuses what could be a short LaTeX command in a value that needs mending", function()
    assert_all_parse_as(
      PAIR,
      "ambiguous",
      { [[{a: "the \nu of it"}]], [[{"a": "E = h\nu",}]], [[{'a': 'n\to infinity'}]] }
    )
    assert_all_parse_as(TEXTS, "ambiguous", { [[{"a": "\alpha", "b": "then \nu grows"}]] })
    for _, text in ipairs({ [[Steps:\ne) check]], [[Hi \ne-mail me]], [[ciao\ne poi]], [[if a:\n\top = 2]] }) do
      assert_all_parse_as(PAIR, '{"a": "' .. text .. '"}', { '{a: "' .. text .. '"}' })
    end
  end)
end)
