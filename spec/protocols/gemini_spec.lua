local provider_fixture = require("spec.support.provider_fixture")

local assert_json, build_sse_response, PERSON =
  provider_fixture.assert_json, provider_fixture.build_sse_response, provider_fixture.PERSON

local function candidate(parts, finish)
  local template = '{"candidates": [{"content": {"parts": [%s]}, "finishReason": %s}], "usageMetadata": %s}'
  local usage = '{"promptTokenCount": 3, "candidatesTokenCount": 4, "thoughtsTokenCount": 10}'
  return template:format(parts, finish and '"' .. finish .. '"' or "null", usage)
end

local ANSWER = { body = candidate('{"text": "hmm", "thought": true}, {"text": "Hi"}', "STOP") }

describe("Gemini", function()
  local rig = provider_fixture.create_harness("gemini/gemini-2.5-flash")

  it("gets the key in a header, a schema, images and merged extra fields; its thoughts are counted", function()
    local request = { system = "Be brief", messages = provider_fixture.IMAGE_MESSAGES, schema = PERSON, max_tokens = 9 }
    local reply = rig:call(ANSWER, request, { extra = { generationConfig = { seed = 1 } } })
    assert.equal("/v1beta/models/gemini-2.5-flash:generateContent", rig.sent.path)
    assert.equal(provider_fixture.API_KEY, rig.sent.headers["x-goog-api-key"])
    assert_json(
      [[{"systemInstruction": {"parts": [{"text": "Be brief"}]}, "contents": [{"role": "user", "parts": [
        {"text": "See"}, {"inlineData": {"mimeType": "image/png", "data": "AAE="}}]}], "generationConfig": {
        "maxOutputTokens": 9, "seed": 1, "responseMimeType": "application/json", "responseJsonSchema": {
        "type": "object", "required": ["name"],
        "properties": {"name": {"type": "string", "description": "(maxLength: 9)"}, "age": {"type": "integer"}}}}}]],
      rig.body
    )
    assert.same(
      { "Hi", "stop", 3, 14 },
      { reply.text, reply.finish, reply.usage.input_tokens, reply.usage.output_tokens }
    )
  end)

  it("keeps to the rules of older models and of Gemma", function()
    assert.equal("prompt", rig:create_model():get_output_config(PERSON, { tools = true }).mode)
    assert.equal(
      "schema",
      rig:create_model({ id = "gemini/gemini-3-pro" }):get_output_config(PERSON, { tools = true }).mode
    )
    rig:call(ANSWER, { system = "Be brief" }, { id = "gemini/gemma-3-4b-it", base_url = rig.server.url .. "/v1/" })
    assert.equal("/v1/models/gemma-3-4b-it:generateContent", rig.sent.path)
    assert_json('{"contents": [{"role": "user", "parts": [{"text": "Be brief\\n\\nHello"}]}]}', rig.body)
  end)

  it("reads each finish, and a blocked prompt, streamed or not", function()
    for body, finish in pairs({
      ['{"candidates": [{"finishReason": "MAX_TOKENS"}]}'] = "length",
      ['{"candidates": [{"finishReason": "RECITATION", "content": {}}]}'] = "refused",
      ['{"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}'] = "other",
      ['{"promptFeedback": {"blockReason": "SAFETY"}}'] = "refused",
    }) do
      assert.equal(finish, rig:call({ body = body }).finish)
      assert.equal(finish, rig:call(build_sse_response({ body }), { stream = true }).finish)
    end
  end)

  it("streams until the connection closes after a finish reason", function()
    local first = candidate('{"text": "H"}')
    local reply = rig:call(build_sse_response({ first, candidate('{"text": "é"}', "STOP") }), { stream = true })
    assert.equal("/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse", rig.sent.path)
    assert.same({ "Hé", "Hé", "stop" }, { rig.streamed, reply.text, reply.finish })
    assert.equal("interrupted", select(2, rig:call(build_sse_response({ first }), { stream = true })).reason)
    local bare = { chunks = { "data: " .. first .. "\n\n", '{\n  "error": {\n"code": 429, "message": "Slow"}\n}\n' } }
    assert.equal("rate_limit", select(2, rig:call(bare, { stream = true })).reason)
  end)

  it("sends signatures back, and a stand-in for calls that another model made", function()
    local parts = [[{"functionCall": {"id": "a", "name": "greet", "args": {"name": "A"}}, "thoughtSignature": "sig"},
      {"functionCall": {"name": "greet"}}]]
    local reply = rig:call({ body = candidate(parts, "STOP") }, { tools = provider_fixture.TOOLS })
    assert.equal("object", rig.body.tools[1].functionDeclarations[1].parametersJsonSchema.type)
    assert.same({ "tool_calls", '{"name":"A"}' }, { reply.finish, reply.tool_calls[1].arguments })
    rig:send_tool_results(ANSWER, reply)
    assert_json('{"role": "model", "parts": [' .. parts .. "]}", rig.body.contents[2])
    assert_json(
      [=[[{"functionResponse": {"id": "a", "name": "greet", "response": {"output": "done"}}},
        {"functionResponse": {"name": "greet", "response": {"error": "done"}}}]]=],
      rig.body.contents[3].parts
    )
    rig:send_tool_results(ANSWER, reply, { id = "gemini/gemini-3-pro" })
    assert.equal("skip_thought_signature_validator", rig.body.contents[2].parts[1].thoughtSignature)
  end)

  it("forces a tool by name", function()
    rig:call(ANSWER, { schema = PERSON, mode = "tool" })
    assert_json('{"functionCallingConfig": {"mode": "ANY", "allowedFunctionNames": ["answer"]}}', rig.body.toolConfig)
  end)
end)
