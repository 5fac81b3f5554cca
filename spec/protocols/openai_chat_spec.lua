local json = require("moonsieve.json")
local provider_fixture = require("spec.support.provider_fixture")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local assert_json, build_sse_response, PERSON =
  provider_fixture.assert_json, provider_fixture.build_sse_response, provider_fixture.PERSON

describe("Chat Completions", function()
  local rig = provider_fixture.create_harness("openai/gpt-4.1")

  it("sends only what was set, and reads text and usage", function()
    local reply = assert(rig:call({
      body = [[{"model": "gpt-4.1-x", "choices": [{"message": {"content": "Hi", "refusal": null, "tool_calls": null},
        "finish_reason": "stop"}], "usage": {"prompt_tokens": 9, "completion_tokens": 4,
        "prompt_tokens_details": {"cached_tokens": 3}, "completion_tokens_details": null}}]],
    }))
    assert_json([[{"model": "gpt-4.1", "messages": [{"role": "user", "content": "Hello"}]}]], rig.body)
    assert.same(
      { "/chat/completions", "Bearer " .. provider_fixture.API_KEY },
      { rig.sent.path, rig.sent.headers.authorization }
    )
    assert.same({ "Hi", "stop", {} }, { reply.text, reply.finish, reply.tool_calls })
    assert.same({ input_tokens = 9, output_tokens = 4, cached_tokens = 3, reasoning_tokens = 0 }, reply.usage)
  end)

  it("sends the system text, images, settings, headers and extra fields", function()
    local extra = { seed = 1, stream_options = json.null }
    local settings = { max_tokens = 7, temperature = 0, headers = { ["X-Team"] = "a" }, extra = extra }
    assert(
      rig:call(
        "Hi",
        { system = "Be brief", messages = provider_fixture.IMAGE_MESSAGES, max_tokens = 8, stream = true },
        settings
      )
    )
    assert_json(
      [[{"model": "gpt-4.1", "max_completion_tokens": 8, "temperature": 0, "seed": 1, "stream": true, "messages": [
        {"role": "system", "content": "Be brief"}, {"role": "user", "content": [{"type": "text", "text": "See"},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAE="}}]}]}]],
      rig.body
    )
    assert.equal("a", rig.sent.headers["x-team"])
  end)

  it("keeps to the rules of reasoning models", function()
    local request = { system = "Be brief", temperature = 0 }
    rig:call("Hi", request, { id = "openai/o3" })
    assert.same({ "developer" }, { rig.body.messages[1].role, rig.body.temperature })
    rig:call("Hi", request, { id = "openai/gpt-5.2", extra = { reasoning_effort = "none" } })
    assert.equal(0, rig.body.temperature)
    rig:call("Hi", request, { id = "openai/gpt-5", capabilities = { temperature = true } })
    assert.equal(0, rig.body.temperature)
    rig:call("Hi", { tools = provider_fixture.TOOLS }, { id = "openai/gpt-5.4" })
    assert.equal("none", rig.body.reasoning_effort)
  end)

  it("tells finished, cut off, refused and unknown apart, streamed or not", function()
    for _, case in ipairs({
      { { text = "{", finish = "length" }, "length" },
      { { text = "", finish = "content_filter" }, "refused" },
      { { refusal = "No" }, "refused" },
      { { text = "{}", finish = "abort" }, "other" },
      { { text = "{}", finish = "tool_calls" }, "other" },
      { { tool_calls = { { name = "greet", arguments = "{}" } }, finish = "stop" }, "tool_calls" },
      { { tool_calls = { { name = "greet", arguments = "{" } }, finish = "length" }, "length" },
    }) do
      for _, stream in ipairs({ false, true }) do
        assert.equal(case[2], assert(rig:call(case[1], { stream = stream or nil })).finish)
      end
    end
    local reply = rig:call({ body = '{"choices": [{"message": {"content": "{}"}}]}' })
    assert.same({ "other", true }, { reply.finish, reply.usage.missing })
  end)

  it("asks for a strict schema and drops the nulls that stand for absent", function()
    local reply = rig:call('{"name": "Ann", "age": null}', { schema = PERSON })
    assert.equal('{"name":"Ann"}', reply.text)
    assert_json(
      [[{"type": "json_schema", "json_schema": {"name": "answer", "strict": true, "schema": {"type": "object",
        "properties": {"name": {"type": "string", "description": "(maxLength: 9)"},
        "age": {"anyOf": [{"type": "integer"}, {"type": "null"}]}},
        "required": ["name", "age"], "additionalProperties": false}}}]],
      rig.body.response_format
    )
    assert.matches('"name":{.*"age":{', rig.sent.body)
  end)

  it("wraps a root that is no object, and unwraps the reply and its stream", function()
    local numbers = sieve.schema('{"type": "array", "items": {"type": "number"}}')
    local reply = rig:call('{ "value": [1.10, 9007199254740993] }', { schema = numbers, stream = true })
    assert.same({ "value" }, { unpack(rig.body.response_format.json_schema.schema.required) })
    assert.equal("[1.10,9007199254740993]", reply.text)
    assert.equal("[1.10, 9007199254740993] ", rig.streamed)
  end)

  it("sends a map as a hint, since strict mode has none", function()
    rig:call("{}", { schema = sieve.schema('{"type": "object", "additionalProperties": {"type": "integer"}}') })
    assert_json(
      [[{"name": "answer", "strict": false,
        "schema": {"type": "object", "additionalProperties": {"type": "integer"}}}]],
      rig.body.response_format.json_schema
    )
  end)

  it("takes the answer from a forced tool, and never picks between two", function()
    local first = { name = "answer", arguments = '{"name":"Ann","age":null}' }
    local reply = rig:call({ tool_calls = { first } }, { schema = PERSON, mode = "tool" })
    assert_json('{"type": "function", "function": {"name": "answer"}}', rig.body.tool_choice)
    assert.same({ '{"name":"Ann"}', "stop", {} }, { reply.text, reply.finish, reply.tool_calls })
    assert.same({ role = "assistant", content = reply.text }, reply.message)
    local second = { name = "answer", arguments = '{"name":"Bob"}' }
    reply = rig:call({ tool_calls = { first, second } }, { schema = PERSON, mode = "tool" })
    assert.equal('{"name":"Ann"}\n{"name":"Bob"}', reply.text)
  end)

  it("keeps the digits of arguments that come as an object", function()
    local body = [[{"usage": {"prompt_tokens": 2.0}, "choices": [{"finish_reason": "tool_calls",
      "message": {"tool_calls": [{"function": {"name": "greet", "arguments": {"name": 1.10, "age": null}}}]}}]}]]
    local reply = rig:call({ body = body }, { tools = provider_fixture.TOOLS })
    assert.same({ '{"name":1.10}', 2 }, { reply.tool_calls[1].arguments, reply.usage.input_tokens })
  end)

  it("puts the word JSON in a request for JSON mode", function()
    rig:call("{}", { schema = PERSON, mode = "json" })
    assert.same({ "json_object", "Reply in JSON." }, { rig.body.response_format.type, rig.body.messages[1].content })
  end)

  it("has JSON mode for a union of objects, and for no other root", function()
    local union = '{"anyOf": [' .. provider_fixture.PERSON_TEXT .. ", %s]}"
    assert.truthy(
      rig:create_model():get_output_config(sieve.schema(union:format('{"type": "object"}')), { mode = "json" })
    )
    for _, text in ipairs({ union:format('{"type": "null"}'), union:format('{"type": "array"}'), "{}" }) do
      assert.is_nil((rig:create_model():get_output_config(sieve.schema(text), { mode = "json" })))
    end
  end)

  it("assembles interleaved tool calls from a stream, and sends their results back", function()
    local function fragment(text)
      return ('{"choices": [{"delta": {"content": null, "tool_calls": [%s]}}]}'):format(text)
    end
    local reply = assert(rig:call(
      build_sse_response({
        fragment('{"index": 0, "id": "a", "function": {"name": "greet", "arguments": "{\\"name\\":"}}'),
        fragment('{"index": 1, "id": "b", "function": {"name": "greet", "arguments": ""}}'),
        fragment('{"index": 0, "function": {"arguments": "\\"Zoë\\",\\"age\\":null}"}}'),
        '{"choices": [{"delta": {}, "finish_reason": "tool_calls"}]}',
        '{"choices": [], "usage": {"prompt_tokens": 2, "completion_tokens": 3}}',
        "[DONE]",
      }),
      { tools = provider_fixture.TOOLS, stream = true }
    ))
    assert.is_true(rig.body.tools[1]["function"].strict)
    assert.same({ id = "a", name = "greet", arguments = '{"name":"Zoë"}' }, reply.tool_calls[1])
    assert.same({ "{}", 3, "" }, { reply.tool_calls[2].arguments, reply.usage.output_tokens, rig.streamed })
    rig:send_tool_results("Done", reply)
    assert.equal('{"name":"Zoë","age":null}', rig.body.messages[2].tool_calls[1]["function"].arguments)
    assert_json('{"role": "tool", "tool_call_id": "b", "content": "done"}', rig.body.messages[4])
  end)

  it("cancels the request when the listener says so, or raises", function()
    local reply = rig:call({ text = "abcdefgh", ending = "stall" }, {
      on_text = function()
        return false
      end,
    })
    assert.same({ "abcd", "cancelled" }, { reply.text, reply.finish })
    rig.server:wait_for_count("aborted", 1)
    assert.error_matches(function()
      rig:call({ text = "abcdefgh", ending = "stall" }, { on_text = error })
    end, "abcd")
    rig.server:wait_for_count("aborted", 1)
  end)

  it("reads a whole reply from a server that will not stream", function()
    local reply = rig:call(
      { body = '{"choices": [{"message": {"content": "Hi"}, "finish_reason": "stop"}]}' },
      { stream = true }
    )
    assert.same({ "Hi", "Hi" }, { reply.text, rig.streamed })
  end)

  it("gives llama.cpp and vLLM their own forms", function()
    local grammar = { mode = "grammar", grammar = 'root ::= "a"' }
    rig:call("a", { output = grammar, max_tokens = 5 }, { id = "llamacpp/m" })
    assert.same(
      { "/v1/chat/completions", grammar.grammar, 5 },
      { rig.sent.path, rig.body.grammar, rig.body.max_tokens }
    )
    rig:call("a", { output = grammar }, { id = "vllm/org/m" })
    assert.same({ "org/m", grammar.grammar }, { rig.body.model, rig.body.structured_outputs.grammar, rig.body.grammar })
    rig:call("{}", { schema = PERSON, mode = "tool" }, { id = "llamacpp/m" })
    assert.equal("required", rig.body.tool_choice)
    rig:call("{}", { schema = PERSON, mode = "json" }, { id = "llamacpp/m" })
    assert_json('{"type": "json_object", "schema": {"type": "object"}}', rig.body.response_format)
  end)

  describe("on Azure", function()
    local settings = { id = "azure/my model" }

    it("uses the current path, or the dated one, with the api-key header", function()
      rig:call("Hi", nil, settings)
      assert.same(
        { "/openai/v1/chat/completions", provider_fixture.API_KEY },
        { rig.sent.path, rig.sent.headers["api-key"] }
      )
      assert.is_nil(rig.sent.headers.authorization)
      system.setenv("OPENAI_API_VERSION", "2024-10-21")
      rig:call("Hi", nil, settings)
      assert.equal("/openai/deployments/my%20model/chat/completions?api-version=2024-10-21", rig.sent.path)
    end)

    it("reads a stream with filter chunks, whose verdict follows the text", function()
      local reply = rig:call(
        build_sse_response({
          '{"id": "", "model": "", "choices": [], "prompt_filter_results": []}',
          '{"choices": [{"delta": {"content": "{}"}}]}',
          '{"choices": [{"finish_reason": "content_filter", "content_filter_results": {}}]}',
          "[DONE]",
        }),
        { stream = true },
        settings
      )
      assert.equal("refused", reply.finish)
    end)

    it("takes a blocked prompt as a refusal, and reads its own form of 401", function()
      local blocked = { status = 400, body = { error = { code = "content_filter", message = "Filtered" } } }
      assert.equal("refused", assert(rig:call(blocked, nil, settings)).finish)
      local _, err = rig:call({ status = 401, body = { statusCode = 401, message = "Denied." } }, nil, settings)
      assert.equal("azure/my model: HTTP 401: Denied; check the step's api_key", err.message)
    end)
  end)
end)
