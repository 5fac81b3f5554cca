local endpoints = require("moonsieve.providers.endpoint")
local provider_fixture = require("spec.support.provider_fixture")
local providers = require("moonsieve.providers")
local system = require("moonsieve.system")

describe("providers", function()
  local rig = provider_fixture.create_harness("openai/m")

  local function endpoint_of(id, settings)
    return endpoints.resolve_endpoint(assert(providers.resolve_model(id, settings)), false)
  end

  it("have their default addresses", function()
    for id, url in pairs({
      ["openai/m"] = "https://api.openai.com/v1/chat/completions",
      ["openai-responses/m"] = "https://api.openai.com/v1/responses",
      ["anthropic/m"] = "https://api.anthropic.com/v1/messages",
      ["gemini/models/a?b"] = "https://generativelanguage.googleapis.com/v1beta/models/a%3Fb:generateContent",
      ["ollama/m"] = "http://127.0.0.1:11434/api/chat",
      ["llamacpp/m"] = "http://127.0.0.1:8080/v1/chat/completions",
      ["vllm/m"] = "http://127.0.0.1:8000/v1/chat/completions",
    }) do
      assert.equal(url, endpoint_of(id, { api_key = "k" }).url)
    end
  end)

  it("read OLLAMA_HOST in its short forms", function()
    for host, base in pairs({
      box = "http://box:11434",
      ["box:1"] = "http://box:1",
      [":1"] = "http://127.0.0.1:1",
      ["https://box/"] = "https://box",
    }) do
      system.setenv("OLLAMA_HOST", host)
      assert.equal(base .. "/api/chat", endpoint_of("ollama/m").url)
    end
  end)

  it("say what to set when a key or an address is missing", function()
    system.setenv("OPENAI_API_KEY", " ")
    local _, err = endpoint_of("openai/m")
    assert.same(
      { "openai/m: no API key; set OPENAI_API_KEY or the step's api_key", "auth" },
      { err.message, err.reason }
    )
    assert.matches("set AZURE_OPENAI_ENDPOINT", select(2, endpoint_of("azure/m")).message)
    assert.is_nil(endpoint_of("ollama/m").headers.authorization)
    system.setenv("OPENAI_BASE_URL", rig.server.url .. "/v1/")
    assert.equal(rig.server.url .. "/v1/chat/completions", endpoint_of("openai/m").url)
  end)

  it("take a key from the step, a function or the environment, trimmed", function()
    system.setenv("ANTHROPIC_AUTH_TOKEN", "token\r\n")
    assert.equal("Bearer token", endpoint_of("anthropic/m").headers.authorization)
    system.setenv("ANTHROPIC_API_KEY", "key")
    assert.equal("key", endpoint_of("anthropic/m").headers["x-api-key"])
    assert.equal(system.cwd(), endpoint_of("anthropic/m", { api_key = system.cwd }).headers["x-api-key"])
    assert.is_nil(endpoint_of("anthropic/m", { api_key = "", base_url = rig.server.url }).headers["x-api-key"])
    assert.equal("auth", select(2, endpoint_of("anthropic/m", { api_key = function() end })).reason)
  end)

  it("explain a wrong name", function()
    assert.matches("did you mean 'openai'", select(2, providers.resolve_model("opnai/m")).message)
    assert.matches("provider/model", select(2, providers.resolve_model("gpt-4.1")).message)
    assert.error_matches(function()
      providers.resolve_model("openai/m", { capabilities = { shema = false } })
    end, "did you mean 'schema'")
    assert.error_matches(function()
      providers.register("mine", { protocol = "soap" })
    end, "`protocol`")
  end)

  it("can be registered as data", function()
    providers.register("data", {
      protocol = "chat",
      base_url = rig.server.url .. "/api",
      key_header = "X-Key",
      extra = { route = "cheap" },
      capabilities = { schema = false, forced_tool = false },
    })
    local model = providers.resolve_model("data/m", { api_key = "k", max_tokens = 3 })
    rig.server:set_script({ "{}" })
    assert.equal(
      "{}",
      model:call({
        messages = provider_fixture.TEXT_MESSAGES,
        output = model:get_output_config(provider_fixture.PERSON),
      }).text
    )
    local sent = rig.server:get_requests()[1]
    assert.same({ "/api/chat/completions", "k" }, { sent.path, sent.headers["x-key"] })
    assert.same(
      { "cheap", 3, "json_object" },
      { sent.json.route, sent.json.max_tokens, sent.json.response_format.type }
    )
  end)

  it("can be registered as a function", function()
    providers.register("echo", {
      call = function(model, request)
        return model.name == "up" and request.messages[1].content or nil, "it is down"
      end,
    })
    local model = providers.resolve_model("echo/up")
    local reply = model:call({ messages = provider_fixture.TEXT_MESSAGES })
    assert.same({ "Hello", "stop", 0 }, { reply.text, reply.finish, reply.usage.input_tokens })
    assert.equal("prompt", model:get_output_config(provider_fixture.PERSON).mode)
    local _, err = providers.resolve_model("echo/down"):call({ messages = provider_fixture.TEXT_MESSAGES })
    assert.equal("transport: echo/down: it is down", tostring(err))
  end)

  it("fail only the call when their function raises, or gives no text", function()
    providers.register("faulty", {
      call = function(model)
        return model.name == "raises" and error("broken") or { text = { "a table" } }
      end,
    })
    for name, message in pairs({ raises = "broken", table = "must be a string" }) do
      local _, err = providers.resolve_model("faulty/" .. name):call({ messages = provider_fixture.TEXT_MESSAGES })
      assert.equal("policy", err.kind)
      assert.matches(message, err.message)
    end
  end)

  it("export tool definitions", function()
    provider_fixture.assert_json(
      [=[[{"name": "greet", "description": "Greets.", "strict": true, "input_schema": {"type": "object",
        "properties": {"name": {"type": "string", "description": "(maxLength: 9)"}, "age": {"type": "integer"}},
        "required": ["name"], "additionalProperties": false}}]]=],
      providers.encode_tools("anthropic", provider_fixture.TOOLS)
    )
  end)
end)
