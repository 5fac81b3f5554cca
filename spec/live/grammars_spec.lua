local formats = require("moonsieve.formats")
local gbnf_matcher = require("spec.support.gbnf_matcher")
local providers = require("moonsieve.providers")
local schema_generator = require("spec.support.schema_generator")
local sieve = require("moonsieve")
local transport = require("moonsieve.transport")

-- The model is told nothing of the format, so a reply that fits the grammar shows that the server enforced it.
local function constrained(grammar, question, max_tokens)
  local model = assert(providers.resolve_model("llamacpp/local", { base_url = os.getenv("LLAMACPP_BASE_URL") }))
  return assert(model:call({
    messages = { { role = "user", content = question } },
    output = { mode = "grammar", grammar = grammar },
    max_tokens = max_tokens,
    temperature = 0,
    deadline = transport.now() + 600,
  }))
end

describe("grammars on llama-server #live", function()
  local all, asked, finished = schema_generator.get_varied_schemas(), 0, 0
  for _, name in ipairs({ "ticket", "invoice", "dashboard" }) do
    all[#all + 1] = { name = name .. ".v1", schema = assert(sieve.find_schema(name, 1)) }
  end
  all[#all + 1] = {
    name = "large counts, patterns and any value",
    schema = assert(sieve.schema([[{"type":"object","required":["code"],"properties":{
      "code":{"type":"string","pattern":"^[\\^\\-\\]/é]{1,2}(\\d{1,100}x){0,100}$"},
      "texts":{"type":"array","maxItems":1999,"items":{"type":"string","maxLength":1999}},
      "at":{"type":"string","format":"date-time"},"mail":{"type":"string","format":"email"},"data":{}}}]])),
  }

  for _, entry in ipairs(all) do
    for _, format in ipairs({ "json", "toon", "pairs", "rows" }) do
      if formats.carries(entry.schema, format) then
        it(("hold the model to %s in %s"):format(entry.name, format), function()
          local grammar = assert(entry.schema:gbnf(format))
          local reply = constrained(grammar, "Name one city. Be brief.", 120)
          assert.is_true(gbnf_matcher.compile(grammar):accepts(reply.text, reply.finish == "length"), reply.text)
          asked = asked + 1
          if reply.finish == "stop" then
            local value, err, received = entry.schema:parse(reply.text, { format = format, finish = "stop" })
            assert(value ~= nil or schema_generator.has_only_limit_issues(err), reply.text .. "\n" .. tostring(err))
            assert.truthy(value == nil or received == format or sieve.json.decode(reply.text) ~= nil)
            finished = finished + 1
          end
        end)
      end
    end
  end

  it("let most replies finish", function()
    assert.is_true(finished * 2 > asked, ("%d of %d"):format(finished, asked))
  end)

  it("hold the model to a registered format's own grammar", function()
    local schema = assert(sieve.schema(dofile("lua/policies/formats/compact_call.lua")))
    local question = "User U123 reports items 4 and 8, low priority.\n" .. schema:describe("compact_call")
    local reply = constrained(schema:gbnf("compact_call"), question, 250)
    assert(schema:parse(reply.text, { format = "compact_call", finish = reply.finish }))
  end)
end)
