local ollama_server = require("spec.support.servers.ollama")
local providers = require("moonsieve.providers")
local sieve = require("moonsieve")
local transport = require("moonsieve.transport")

local LLAMA = os.getenv("LLAMACPP_BASE_URL")
-- A decoder is sent no upper limits, so these schemas bound their values with enums and a tuple.
local CITY = [[{"type": "object", "required": ["city"], "properties": {
  "city": {"enum": ["Paris", "Rome"]}, "size": {"enum": [1, 2, 3]}}}]]
local CITIES = [[{"type": "array", "minItems": 1, "maxItems": 2,
  "prefixItems": [{"enum": ["Paris", "Rome"]}, {"enum": ["Paris", "Rome"]}]}]]

local function ask(model, question, request)
  request.messages = request.messages or { { role = "user", content = question } }
  request.max_tokens, request.temperature, request.deadline = request.max_tokens or 64, 0, transport.now() + 300
  return model:call(request)
end

local function behaves_as_a_model(get_model)
  it("answers, with usage, streamed or not", function()
    local deltas = {}
    for _, on_text in ipairs({
      false,
      function(delta)
        deltas[#deltas + 1] = delta
      end,
    }) do
      local request = { system = "Answer in one sentence.", on_text = on_text or nil }
      local reply = assert(ask(get_model(), "What is the capital of France?", request))
      assert.matches("Paris", reply.text)
      assert.equal("stop", reply.finish)
      assert.is_true(reply.usage.input_tokens > 10 and reply.usage.output_tokens > 0)
      assert.equal(on_text and reply.text or "", table.concat(deltas))
    end
  end)

  it("reports a reply that was cut off", function()
    for _, on_text in ipairs({ false, function() end }) do
      local request = { max_tokens = 16, on_text = on_text or nil }
      assert.equal("length", assert(ask(get_model(), "Tell a long story about a fox.", request)).finish)
    end
  end)

  it("stops when the listener cancels", function()
    local function cancel()
      return false
    end
    assert.equal("cancelled", assert(ask(get_model(), "Tell a long story.", { on_text = cancel })).finish)
  end)

  it("reports a prompt that does not fit", function()
    local _, err = ask(get_model(), ("word "):rep(20000), {})
    assert.same({ "context_overflow", false }, { err.reason, err.retryable }, err.message)
  end)

  it("takes tools, and a conversation with their results", function()
    local call = { id = "call_1", name = "weather", arguments = '{"city":"Rome"}' }
    local reply = assert(ask(get_model(), nil, {
      tools = { { name = "weather", description = "The weather in a city.", schema = sieve.schema(CITY) } },
      messages = {
        { role = "user", content = "What is the weather in Rome?" },
        { role = "assistant", content = "", tool_calls = { call } },
        { role = "tool", id = call.id, name = call.name, content = "sunny" },
      },
      max_tokens = 16,
    }))
    assert.is_true(reply.usage.output_tokens > 0)
  end)
end

local function holds_to_schemas(get_model)
  for _, text in ipairs({ CITY, CITIES }) do
    it("is held to a native schema for an " .. text:match('"type": "(%a+)"') .. ", streamed or not", function()
      local model, schema = get_model(), sieve.schema(text)
      for _, on_text in ipairs({ false, function() end }) do
        local request =
          { output = assert(model:get_output_config(schema, { mode = "schema" })), on_text = on_text or nil }
        local reply = assert(ask(model, "Name the capital of France, as JSON.", request))
        assert.same({ "stop", true }, { reply.finish, schema:check(reply.text) }, reply.text)
      end
    end)
  end
end

describe("llama-server #live", function()
  local function model_of(provider)
    return function()
      return assert(providers.resolve_model(provider .. "/local", { base_url = LLAMA, api_key = "" }))
    end
  end

  for _, provider in ipairs({ "llamacpp", "openai" }) do
    describe("as " .. provider, function()
      behaves_as_a_model(model_of(provider))
      holds_to_schemas(model_of(provider))
    end)
  end

  -- On these endpoints the server takes a native schema but does not enforce it.
  for _, provider in ipairs({ "openai-responses", "anthropic" }) do
    describe("as " .. provider, function()
      behaves_as_a_model(model_of(provider))

      it("gives a policy a valid value, after a re-ask if need be", function()
        local policy = sieve.policy({
          name = "city",
          schema = CITY,
          prompt = "Which city is the capital of {{input}}?",
          examples = { { input = "Italy", value = { city = "Rome" } } },
          model = provider .. "/local",
          base_url = LLAMA,
          api_key = "",
          max_tokens = 64,
          temperature = 0,
          timeout = 300,
        })
        assert.equal("Paris", assert(policy:run("France")).city)
      end)
    end)
  end

  it("is held to a grammar, and to JSON mode", function()
    local model = model_of("llamacpp")()
    local grammar = { mode = "grammar", grammar = 'root ::= "city:" ("Paris" | "Rome")' }
    assert.matches("^city:%a+$", assert(ask(model, "Name a city.", { output = grammar })).text)
    local output = assert(model:get_output_config(sieve.schema(CITY), { mode = "json" }))
    assert.matches("^%s*{", assert(ask(model, "Name a city.", { output = output })).text)
  end)

  it("enforces a pattern with shorthands, and leaves a value of any type free", function()
    local model = model_of("llamacpp")()
    local schema = sieve.schema([[{"type": "object", "required": ["n", "id"],
      "properties": {"n": {}, "id": {"type": "string", "pattern": "^\\d{2}-\\w\\.(a|b)$"}}}]])
    local reply =
      assert(ask(model, 'Repeat exactly: {"n": 7, "id": "x"}', { output = model:get_output_config(schema) }))
    assert.equal(7, assert(schema:parse(reply.text)).n)
  end)

  it("takes the schemas that its own converter cannot", function()
    local model = model_of("llamacpp")()
    for _, property in ipairs({
      '{"type": "string", "pattern": "^\\\\d{3}$"}',
      '{"type": "string", "pattern": "[A-Z]"}',
      '{"type": "string", "pattern": "^[A-Z]{3}-[0-9]+$"}',
      '{"type": "string", "maxLength": 5000}',
      '{"type": "array", "maxItems": 900, "items": {"type": "string", "maxLength": 900}}',
      '{"$ref": "#"}',
    }) do
      local schema = sieve.schema(('{"type": "object", "properties": {"a_b": %s}}'):format(property))
      local reply = assert(ask(model, "Say hello.", { output = model:get_output_config(schema), max_tokens = 12 }))
      assert.matches("^[%s`json]*{", reply.text, nil, nil, property)
    end
  end)
end)

describe("Ollama #live", function()
  local url, stop

  setup(function()
    url, stop = ollama_server.start()
  end)

  teardown(function()
    stop()
  end)

  local function model(name)
    return assert(providers.resolve_model("ollama/" .. (name or "local"), { base_url = url, api_key = "" }))
  end

  behaves_as_a_model(model)
  holds_to_schemas(model)

  it("says that a model is missing", function()
    assert.equal("not_found", select(2, ask(model("absent"), "Hello", {})).reason)
  end)
end)
