local provider_fixture = require("spec.support.provider_fixture")

local assert_json, build_sse_response = provider_fixture.assert_json, provider_fixture.build_sse_response

local ANSWER = [[{"status": "completed", "error": null, "output": [
  {"type": "reasoning", "summary": [{"text": "hmm"}]},
  {"type": "message", "phase": "commentary", "content": [{"type": "output_text", "text": "Wait"}]},
  {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}],
  "usage": {"input_tokens": 5, "output_tokens": 7, "output_tokens_details": {"reasoning_tokens": 6}}}]]

describe("the Responses API", function()
  local rig = provider_fixture.create_harness("openai-responses/gpt-4.1")

  it("stores nothing, and leaves reasoning and commentary out of the answer", function()
    local reply = rig:call(
      { body = ANSWER },
      { system = "Be brief", messages = provider_fixture.IMAGE_MESSAGES, max_tokens = 5 }
    )
    assert.equal("/responses", rig.sent.path)
    assert_json(
      [[{"model": "gpt-4.1", "store": false, "instructions": "Be brief", "max_output_tokens": 16, "input": [
        {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "See"},
        {"type": "input_image", "image_url": "data:image/png;base64,AAE=", "detail": "auto"}]}]}]],
      rig.body
    )
    assert.same({ "Hi", "stop", 6 }, { reply.text, reply.finish, reply.usage.reasoning_tokens })
  end)

  it("asks for a schema without the inner wrapper, or for a flat tool", function()
    rig:call({ body = ANSWER }, { schema = provider_fixture.PERSON })
    local format = rig.body.text.format
    assert.same(
      { "json_schema", "answer", true, "object" },
      { format.type, format.name, format.strict, format.schema.type }
    )
    rig:call({ body = ANSWER }, { schema = provider_fixture.PERSON, mode = "tool" })
    assert.same(
      { "answer", true, "answer" },
      { rig.body.tools[1].name, rig.body.tools[1].strict, rig.body.tool_choice.name }
    )
  end)

  it("takes a completed reply that used its whole limit as cut off", function()
    local response = { body = '{"status": "completed", "output": [], "usage": {"output_tokens": 20}}' }
    assert.equal("length", rig:call(response, { max_tokens = 20 }).finish)
    assert.equal("stop", rig:call(response, { max_tokens = 21 }).finish)
  end)

  it("reads each status", function()
    for body, finish in pairs({
      ['"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "output": []'] = "length",
      ['"status": "incomplete", "incomplete_details": {"reason": "content_filter"}, "output": []'] = "refused",
      ['"status": "incomplete", "incomplete_details": {"reason": "steered"}, "output": []'] = "other",
      ['"status": "queued", "output": []'] = "other",
      ['"status": "completed", "output": [{"type": "message", "content": [{"refusal": "No"}]}]'] = "refused",
    }) do
      assert.equal(finish, rig:call({ body = "{" .. body .. "}" }).finish)
    end
  end)

  it("streams the answer alone, and needs no [DONE]", function()
    local response = build_sse_response({
      '{"type": "response.created", "response": {"error": null}}',
      '{"type": "response.output_item.added", "output_index": 1, "item": {"phase": "commentary"}}',
      '{"type": "response.output_text.delta", "output_index": 1, "delta": "Wait"}',
      '{"type": "response.output_text.delta", "output_index": 2, "delta": "Hi"}',
      '{"type": "response.completed", "response": ' .. ANSWER .. "}",
    })
    response.ending = "stall"
    local reply = rig:call(response, { stream = true })
    assert.same({ "Hi", "Hi", 5 }, { rig.streamed, reply.text, reply.usage.input_tokens })
  end)

  it("notices failures after status 200", function()
    for event, reason in pairs({
      ['{"type": "error", "code": "insufficient_quota", "message": "Spent"}'] = "quota",
      ['{"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Oops"}}}'] = "server",
      ['{"type": "response.output_text.delta", "delta": "{}"}'] = "interrupted",
    }) do
      assert.equal(reason, select(2, rig:call(build_sse_response({ event }), { stream = true })).reason)
    end
  end)

  it("sends reasoning items back with the tool results, to the same model only", function()
    local items = [[{"type": "reasoning", "encrypted_content": "x", "summary": []},
      {"type": "function_call", "id": "item", "call_id": "c", "name": "greet", "arguments": "{}"}]]
    local reply = rig:call(
      { body = '{"status": "completed", "output": [' .. items .. "]}" },
      { tools = provider_fixture.TOOLS }
    )
    assert.same({ "tool_calls", "c" }, { reply.finish, reply.tool_calls[1].id })
    rig:send_tool_results({ body = ANSWER }, reply)
    local result = ', {"type": "function_call_output", "call_id": "c", "output": "done"}]'
    assert_json("[" .. items .. result, { unpack(rig.body.input, 2) })
    rig:send_tool_results({ body = ANSWER }, reply, { id = "openai-responses/other" })
    local call = '[{"type": "function_call", "call_id": "c", "name": "greet", "arguments": "{}"}'
    assert_json(call .. result, { unpack(rig.body.input, 2) })
  end)
end)
