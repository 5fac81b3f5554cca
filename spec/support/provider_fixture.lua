--- A harness for provider specs, with a scripted server and a clean environment.
local busted = require("busted")
local json = require("moonsieve.json")
local luassert = require("luassert")
local providers = require("moonsieve.providers")
local scripted_server = require("spec.support.servers.scripted_server")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local provider_fixture = {}

-- How the names end of the variables that providers and libcurl read.
local SETTINGS = { KEY = true, TOKEN = true, URL = true, ENDPOINT = true, HOST = true, VERSION = true, PROXY = true }

provider_fixture.API_KEY = "sk-spec-0123456789abcdef"
provider_fixture.TEXT_MESSAGES = { { role = "user", content = "Hello" } }
provider_fixture.IMAGE_MESSAGES = {
  {
    role = "user",
    content = { { type = "text", text = "See" }, { type = "image", media_type = "image/png", data = "\0\1" } },
  },
}
provider_fixture.PERSON_TEXT = [[{"type": "object", "required": ["name"],
  "properties": {"name": {"type": "string", "maxLength": 9}, "age": {"type": "integer"}}}]]
provider_fixture.PERSON = assert(sieve.schema(provider_fixture.PERSON_TEXT))
provider_fixture.TOOLS = { { name = "greet", description = "Greets.", schema = provider_fixture.PERSON } }

--- Returns a response with the server-sent events in `list`, in chunks that end mid-line and mid-character.
function provider_fixture.build_sse_response(list, template)
  local text, chunks = "", {}
  for _, event in ipairs(list) do
    text = text .. (template or "data: %s\r\n\r\n"):format((event:gsub("\n", " ")))
  end
  for at = 1, #text, 37 do
    chunks[#chunks + 1] = text:sub(at, at + 36)
  end
  return { chunks = chunks }
end

--- Asserts that `value` equals the JSON text `expected`.
function provider_fixture.assert_json(expected, value)
  luassert.same(assert(json.decode(expected)), json.decode(assert(json.encode(value))))
end

local Harness = {}
Harness.__index = Harness

--- Creates the harness for the model `id`. Call it inside a `describe`.
function provider_fixture.create_harness(id)
  local rig, earlier = setmetatable({ id = id }, Harness), {}
  busted.setup(function()
    rig.server, earlier = scripted_server.start(), system.environ()
  end)
  local function set_variables(values)
    for _, names in ipairs({ system.environ(), values }) do
      for name in pairs(names) do
        if SETTINGS[name:upper():match("[^_]*$")] then
          system.setenv(name, values[name])
        end
      end
    end
  end
  busted.before_each(function()
    set_variables({})
  end)
  busted.teardown(function()
    rig.server:stop()
    set_variables(earlier)
  end)
  return rig
end

--- Creates a model that calls the scripted server. `settings.id` names another model than the harness's.
function Harness:create_model(settings)
  settings = settings or {}
  settings.base_url, settings.api_key =
    settings.base_url or self.server.url, settings.api_key or provider_fixture.API_KEY
  return assert(providers.resolve_model(settings.id or self.id, settings))
end

--- Calls with `request`, to be answered with `response`. `request.schema` stands for its output, in `request.mode`;
--- with `request.stream` the deltas are joined in `rig.streamed`. What was sent is left in `rig.sent` and `rig.body`.
function Harness:call(response, request, settings)
  local model = self:create_model(settings)
  request = request or {}
  request.messages = request.messages or provider_fixture.TEXT_MESSAGES
  request.output = request.output
    or request.schema and assert(model:get_output_config(request.schema, { mode = request.mode }))
  self.streamed = ""
  request.on_text = request.on_text
    or request.stream and function(delta)
      self.streamed = self.streamed .. delta
    end
  self.server:set_script({ response })
  local reply, err = model:call(request)
  self.sent = self.server:get_requests()[1]
  self.body = self.sent and json.decode(self.sent.body)
  return reply, err
end

--- Sends the results of a reply's tool calls back.
function Harness:send_tool_results(response, reply, settings)
  local messages = { provider_fixture.TEXT_MESSAGES[1], reply.message }
  for index, call in ipairs(reply.tool_calls) do
    messages[index + 2] = { role = "tool", id = call.id, name = call.name, content = "done", is_error = index == 2 }
  end
  return assert(self:call(response, { messages = messages, tools = provider_fixture.TOOLS }, settings))
end

return provider_fixture
