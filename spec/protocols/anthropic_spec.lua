local provider_fixture = require("spec.support.provider_fixture")
local sieve = require("moonsieve")

local assert_json, build_sse_response, PERSON =
  provider_fixture.assert_json, provider_fixture.build_sse_response, provider_fixture.PERSON

local ANSWER = {
  body = [[{"content": [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Hi"}],
    "stop_reason": "end_turn", "usage": {"input_tokens": 1, "cache_read_input_tokens": 20,
    "cache_creation_input_tokens": null, "output_tokens": 4}}]],
}

describe("Anthropic", function()
  local rig = provider_fixture.create_harness("anthropic/claude-sonnet-4-5-20250929")

  it("gets its headers, a limit and images, and its cached tokens are counted", function()
    local reply = rig:call(ANSWER, { system = "Be brief", messages = provider_fixture.IMAGE_MESSAGES, temperature = 0 })
    local headers = rig.sent.headers
    assert.same(
      { "/v1/messages", provider_fixture.API_KEY, "2023-06-01" },
      { rig.sent.path, headers["x-api-key"], headers["anthropic-version"] }
    )
    assert_json(
      [[{"model": "claude-sonnet-4-5-20250929", "system": "Be brief", "max_tokens": 4096, "temperature": 0,
        "messages": [{"role": "user", "content": [{"type": "text", "text": "See"},
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAE="}}]}]}]],
      rig.body
    )
    assert.same(
      { "Hi", "stop", 21, 20 },
      { reply.text, reply.finish, reply.usage.input_tokens, reply.usage.cached_tokens }
    )
  end)

  it("gets a native schema whose optional properties stay optional", function()
    rig:call(ANSWER, { schema = PERSON })
    assert_json(
      [[{"format": {"type": "json_schema", "schema": {"type": "object", "required": ["name"],
        "properties": {"name": {"type": "string", "description": "(maxLength: 9)"}, "age": {"type": "integer"}},
        "additionalProperties": false}}}]],
      rig.body.output_config
    )
  end)

  it("falls back by the model and by the schema", function()
    local tree = sieve.schema('{"type": "object", "properties": {"next": {"$ref": "#"}}}')
    for _, case in ipairs({
      { "claude-3-5-haiku-20241022", PERSON, "tool" },
      { "claude-sonnet-4-20250514", PERSON, "tool" },
      { "claude-opus-5-5", PERSON, "schema" },
      { "claude-opus-4-6", tree, "tool" },
      { "claude-opus-5-5", tree, "prompt" },
      { "claude-fable-5-1", tree, "prompt" },
    }) do
      assert.equal(case[3], rig:create_model({ id = "anthropic/" .. case[1] }):get_output_config(case[2]).mode)
    end
    assert.matches(
      "cannot take this recursion",
      select(2, rig:create_model():get_output_config(tree, { mode = "schema" })).message
    )
    rig:call(ANSWER, { temperature = 0 }, { id = "anthropic/claude-opus-4-7" })
    assert.is_nil(rig.body.temperature)
  end)

  it("makes no more tools strict than one request may have", function()
    local tools = {}
    for index = 1, 21 do
      tools[index] = { name = "t" .. index, schema = PERSON }
    end
    rig:call(ANSWER, { tools = tools })
    assert.same({ true }, { rig.body.tools[20].strict, rig.body.tools[21].strict })
  end)

  it("reads each stop reason", function()
    for reason, finish in pairs({
      max_tokens = "length",
      model_context_window_exceeded = "length",
      refusal = "refused",
      pause_turn = "other",
      schema_enforcement_failed = "other",
    }) do
      local body = ('{"content": [], "stop_reason": "%s", "stop_details": null}'):format(reason)
      assert.equal(finish, rig:call({ body = body }).finish)
    end
  end)

  it("keeps the order and the digits of a forced tool's input", function()
    for _, number in ipairs({ "9007199254740993", "1.10", "1.00000000000000000001", "1E2", "1" .. ("0"):rep(22) }) do
      local input = ('{"name":"A","age":%s}'):format(number)
      local body = '{"stop_reason": "tool_use", "content": [{"type": "tool_use", "name": "answer", "input": %s}]}'
      local reply = rig:call({ body = body:format(input) }, { schema = PERSON, mode = "tool" })
      assert.same({ input, "stop" }, { reply.text, reply.finish })
    end
  end)

  it("does not choose between the values of a key that a tool's input repeats", function()
    local body = [[{"stop_reason": "tool_use", "content": [{"type": "tool_use", "id": "a", "name": "answer",
      "input": {"name": "Ada", "name": "Eve"}}]}]]
    local reply, err = rig:call({ body = body }, { tools = provider_fixture.TOOLS })
    assert.same({ nil, "bad_response" }, { reply, err.reason })
  end)

  it("assembles a stream, and repeats its thinking with the tool results", function()
    local function start(index, block)
      return ('{"type": "content_block_start", "index": %d, "content_block": {%s}}'):format(index, block)
    end
    local function delta(index, kind, field, text)
      local template = '{"type": "content_block_delta", "index": %d, "delta": {"type": "%s_delta", "%s": "%s"}}'
      return template:format(index, kind, field, text)
    end
    local reply = assert(rig:call(
      build_sse_response({
        '{"type": "message_start", "message": {"usage": {"input_tokens": 8, "output_tokens": 1}}}',
        start(0, '"type": "thinking", "thinking": ""'),
        delta(0, "thinking", "thinking", "hmm"),
        delta(0, "signature", "signature", "sig"),
        '{"type": "ping"}',
        start(1, '"type": "text", "text": ""'),
        delta(1, "text", "text", "Hé"),
        start(2, '"type": "tool_use", "id": "a", "name": "greet", "input": {}'),
        delta(2, "input_json", "partial_json", '{\\"name\\":'),
        delta(2, "input_json", "partial_json", '\\"A\\"}'),
        start(3, '"type": "tool_use", "id": "b", "name": "greet", "input": {}'),
        [[{"type": "message_delta", "delta": {"stop_reason": "tool_use"},
          "usage": {"input_tokens": null, "output_tokens": 9}}]],
        '{"type": "message_stop"}',
      }),
      { tools = provider_fixture.TOOLS, stream = true }
    ))
    assert.same(
      { "Hé", "tool_calls", 8, 9 },
      { rig.streamed, reply.finish, reply.usage.input_tokens, reply.usage.output_tokens }
    )
    rig:send_tool_results(ANSWER, reply)
    assert_json(
      [=[[{"role": "assistant", "content": [{"type": "thinking", "thinking": "hmm", "signature": "sig"},
        {"type": "text", "text": "Hé"}, {"type": "tool_use", "id": "a", "name": "greet", "input": {"name": "A"}},
        {"type": "tool_use", "id": "b", "name": "greet", "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "done"},
        {"type": "tool_result", "tool_use_id": "b", "content": "done", "is_error": true}]}]]=],
      { unpack(rig.body.messages, 2) }
    )
  end)

  it("notices an error event", function()
    local event = '{"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}'
    local _, err = rig:call(build_sse_response({ event }, "event: error\ndata: %s\n\n"), { stream = true })
    assert.same({ "server", true }, { err.reason, err.retryable })
  end)
end)
