local provider_fixture = require("spec.support.provider_fixture")
local sieve = require("moonsieve")

local assert_json = provider_fixture.assert_json

local ANSWER = { body = '{"message": {"content": "Hi"}, "done": true, "done_reason": "stop", "eval_count": 2}' }

local function lines(list)
  local response = provider_fixture.build_sse_response(list, "%s\n")
  response.headers = { ["Content-Type"] = "application/x-ndjson" }
  return response
end

describe("Ollama", function()
  local rig = provider_fixture.create_harness("ollama/small:latest")

  it("is told not to stream and not to cut the prompt", function()
    local reply = rig:call(
      ANSWER,
      { messages = provider_fixture.IMAGE_MESSAGES, max_tokens = 9 },
      { extra = { options = { num_ctx = 99 } } }
    )
    assert.equal("/api/chat", rig.sent.path)
    assert_json(
      [[{"model": "small:latest", "stream": false, "truncate": false, "options": {"num_predict": 9, "num_ctx": 99},
        "messages": [{"role": "user", "content": "See", "images": ["AAE="]}]}]],
      rig.body
    )
    assert.same(
      { "Hi", "stop", 0, 2 },
      { reply.text, reply.finish, reply.usage.input_tokens, reply.usage.output_tokens }
    )
  end)

  it("refuses an image that it would have to fetch", function()
    local _, err =
      rig:call(ANSWER, { messages = { { role = "user", content = { { type = "image", url = rig.server.url } } } } })
    assert.same({ "usage" }, { err.kind, rig.sent })
  end)

  it("streams lines, and notices an error or a missing end", function()
    local first = '{"message": {"content": "Hé", "thinking": "hmm"}, "done": false}'
    local reply =
      rig:call(lines({ first, '{"done": true, "done_reason": "length", "eval_count": 7}' }), { stream = true })
    assert.same({ "Hé", "Hé", "length", 7 }, { rig.streamed, reply.text, reply.finish, reply.usage.output_tokens })
    assert.matches(
      "runner died",
      select(2, rig:call(lines({ first, '{"error": "runner died"}' }), { stream = true })).message
    )
    assert.equal("interrupted", select(2, rig:call(lines({ first }), { stream = true })).reason)
  end)

  it("gets tools without references, and arguments as objects", function()
    local schema = sieve.schema([[{"type": "object", "properties": {"n": {"$ref": "#/$defs/n"}},
      "$defs": {"n": {"type": "integer", "minimum": 1}}}]])
    local body = [[{"message": {"content": "", "tool_calls": [{"function": {"name": "greet", "arguments": {"n": 1}}}]},
      "done_reason": "stop"}]]
    local reply = rig:call({ body = body }, { tools = { { name = "greet", schema = schema } } })
    assert_json(
      '{"n": {"type": "integer", "description": "(minimum: 1)"}}',
      rig.body.tools[1]["function"].parameters.properties
    )
    assert.same({ "tool_calls", '{"n":1}' }, { reply.finish, reply.tool_calls[1].arguments })
    rig:send_tool_results(ANSWER, reply)
    assert.same(
      { 1, "greet" },
      { rig.body.messages[2].tool_calls[1]["function"].arguments.n, rig.body.messages[3].tool_name }
    )
  end)
end)
