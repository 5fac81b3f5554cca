local prose_assertions = require("spec.support.prose_assertions")
local reply_assertions = require("spec.support.reply_assertions")
local sieve = require("moonsieve")

local NOTE = reply_assertions.build_object("title:string", "stars:integer")
local ANSWER = '{"title": "Kettle", "stars": 4}'

describe("a template beside a JSON answer", function()
  for _, placeholder in ipairs({ "___", "???", "<title>", "[title]", "{{title}}", "Your title here", "字符串" }) do
    local template = ('{"title": "%s", "stars": 0}'):format(placeholder)

    it("is ignored when it has the placeholder " .. placeholder, function()
      reply_assertions.assert_all_parse_as(
        NOTE,
        ANSWER,
        { ANSWER .. "\n\nReply in this format:\n" .. template, template .. "\n" .. ANSWER }
      )
    end)
  end

  for _, text in ipairs({ "The ___ boils", "[1, 2]", "[True]", "<b>Kettle</b>", "{'a': 1}", "Start here" }) do
    it("is a second answer when it has the text " .. text, function()
      reply_assertions.assert_all_parse_as(
        NOTE,
        "ambiguous",
        { ('{"title": "%s", "stars": 0}\n%s'):format(text, ANSWER) }
      )
    end)
  end

  it("is ignored when it repeats the answer with a placeholder for one field", function()
    reply_assertions.assert_all_parse_as(NOTE, ANSWER, { ANSWER .. '\nIn short:\n{"title": "...", "stars": 4}' })
  end)

  it("keeps the numbers of a repeated prompt from contradicting the answer", function()
    local template = '\n\nRate the next one, e.g. with "stars": 5.\n{"title": "___", "stars": 0}'
    reply_assertions.assert_all_parse_as(NOTE, ANSWER, { ANSWER .. template })
  end)
end)

describe("a template in every format", function()
  local value = { title = "Kettle", stars = 4 }

  local function parse_all(layout)
    local schema, templates = prose_assertions.encode_in_all_formats({ title = "___", stars = 0 })
    local _, answers = prose_assertions.encode_in_all_formats(value)
    local results = {}
    for format, answer in pairs(answers) do
      local reply = layout:gsub("%$(%u)", { A = answer, T = templates[format] })
      results[format] = schema:parse(reply, { format = format, finish = "stop" })
    end
    return results
  end

  local expected = { json = value, toon = value, pairs = value, rows = value, slashes = value }

  it("is ignored after the answer", function()
    assert.same(expected, parse_all("```\n$A\n```\nAlways answer like this:\n```\n$T\n```"))
  end)

  it("is ignored before the answer, with its lead-in", function()
    assert.same(expected, parse_all("For example:\n```\n$T\n```\n```\n$A\n```"))
  end)

  it("is not assumed for a list of one item", function()
    local schema = assert(sieve.schema(reply_assertions.build_object("tags:[string]")))
    local _, err = schema:parse("tags: [login]\n\ntags: [ios]\n\ntags: a,b", { format = "toon", finish = "stop" })
    assert.equal("ambiguous", err.kind)
  end)

  it("does not hide a retraction", function()
    assert.same({}, parse_all("```\n$A\n```\nScratch that.\n```\n$T\n```"))
  end)
end)

describe("JSON quoted in a sentence", function()
  local OUTPUT = reply_assertions.build_object("output:string")

  it("is not a second answer when it is the text of a field", function()
    local answer = [[{"output": "{'output': 1, 'n': 2}"}]]
    reply_assertions.assert_all_parse_as(OUTPUT, answer, { answer .. "\nThe result is `{'output': 1, 'n': 2}`." })
  end)

  it("is not a second answer when it is an empty object that the schema rejects", function()
    reply_assertions.assert_all_parse_as(
      OUTPUT,
      '{"output": "empty"}',
      { '{"output": "empty"}\nThe final output is `{}`.' }
    )
  end)
end)
