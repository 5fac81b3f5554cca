--- The nginx request handlers of `moonsieve serve`.
local auth = require("moonsieve.server.auth")
local concurrency_limit = require("moonsieve.server.concurrency_limit")
local core = require("moonsieve.core")
local digits = require("moonsieve.json.digits")
local files = require("moonsieve.util.files")
local format_registry = require("moonsieve.formats.registry")
local input_normalizer = require("moonsieve.policy.prompt.normalize_input")
local json = require("moonsieve.json")
local log_redaction = require("moonsieve.util.log_redaction")
local model_overrides = require("moonsieve.policy.model_override")
local responses = require("moonsieve.server.response")
local server_catalog = require("moonsieve.server.catalog")
local system = require("moonsieve.system")
local telemetry = require("moonsieve.telemetry")
local transport = require("moonsieve.transport")
local urls = require("moonsieve.util.url")

local handlers = {}

local PARSE, RUN = "/v1/parse/", "/v1/run/"
local PARSE_PARAMETERS, RUN_PARAMETERS = { format = true, finish = true }, { input = true }
local NO_PARAMETERS = {}
local RUN_FIELDS = { "value", "repairs", "fallback", "format", "outcome", "model", "arm", "attempts", "usage", "cost" }
-- The answer nests a value that may be at the default limit of 512 levels.
local RUN_ENCODING = { limits = { depth = 513 } }

local variables = ngx.var
---@type moonsieve.ServeSettings
local settings
local token, on_loopback
--- What each path leads to.
local parsers, policies, pages = {}, {}, {}

---@param public? boolean no token is needed
---@return true?
local function admitted(public)
  local reason = on_loopback and auth.check_origin(variables)
  if reason then
    return responses.reject_request(403, reason)
  elseif token and not public and not auth.has_bearer_token(variables.http_authorization, token) then
    ngx.header["WWW-Authenticate"] = "Bearer"
    return responses.reject_request(401, "send the server's token as `Authorization: Bearer TOKEN`")
  end
  return true
end

--- What the path of a POST names.
---@param targets table<string, table> by path
---@param noun string
---@return table?
local function route(targets, noun)
  if not admitted() then
    return nil
  end
  local target = targets[variables.uri]
  if not target then
    return responses.reject_request(404, ("there is no %s of that name; /openapi.json lists them"):format(noun))
  elseif ngx.req.get_method() ~= "POST" then
    ngx.header["Allow"] = "POST"
    return responses.reject_request(405, "use POST")
  end
  return target
end

---@param known table<string, true>
---@param listed string the same, for a message
---@return table<string, string>?
local function read_query(known, listed)
  if not variables.args then
    return NO_PARAMETERS
  end
  local query = ngx.req.get_uri_args()
  for name, value in pairs(query) do
    if not known[name] or type(value) == "table" then
      return responses.reject_request(400, "the query takes only " .. listed)
    elseif value == "" or value == true then
      query[name] = nil
    end
  end
  return query
end

---@return string?
local function read_body()
  ngx.req.read_body()
  local body = ngx.req.get_body_data()
  if not body and ngx.req.get_body_file() then
    return responses.reject_request(413, "the framing of the chunked body is many times its data")
  end
  return body or ""
end

--- Handles `POST /v1/parse/NAME`.
function handlers.handle_parse()
  local parser = route(parsers, "schema")
  local query = parser and read_query(PARSE_PARAMETERS, "`format` and `finish`, once each")
  if not (parser and query) then
    return
  end
  local format, schema = query.format or "json", parser.schema
  if query.format and not format_registry.get_format(format) then
    return responses.reject_request(400, "`format` must be one of " .. table.concat(format_registry.get_names(), ", "))
  end
  local reply = read_body()
  if not reply then
    return
  end
  local started = system.monotonic()
  local value, repairs, received
  if query == NO_PARAMETERS then
    -- Checking options takes a loop, and LuaJIT will not compile a handler straight through one.
    value, repairs, received = core.parse_as(schema._compiled, reply, 0, 0, false, true)
  else
    value, repairs, received = schema:parse(reply, { format = format, finish = query.finish, as_json = true })
  end
  local err = value == nil and repairs or nil
  telemetry.report_parse({
    name = parser.name,
    schema = schema,
    format = format,
    received = received,
    reply = reply,
    seconds = system.monotonic() - started,
    repairs = not err and repairs or nil,
    error = err,
  })
  if err then
    return responses.send_error(422, err)
  end
  local repaired = repairs[1] and assert(json.encode(repairs)) or "[]"
  responses.send_body(
    '{"value":',
    value,
    ',"repairs":' .. repaired .. ',"fallback":false,"format":"' .. received .. '"}'
  )
end

---@param kind string
---@return any input nil once the request has been turned away
local function read_input(kind)
  if kind ~= "json" and kind ~= "text" then
    return responses.reject_request(400, "`input` must be text or json")
  end
  local body = read_body()
  if not body then
    return nil
  end
  local text, problem = input_normalizer.normalize_input(body)
  if not text then
    return responses.reject_request(400, problem --[[@as string]])
  elseif kind == "text" then
    return text
  end
  local input, err = digits.decode(text, { ordered = true })
  if err then
    return responses.send_error(400, err)
  elseif input == json.null then
    return responses.reject_request(400, "the input is empty")
  end
  -- A number keeps its digits, however many.
  return json.is_number(input) and text or input
end

---@param policy table
---@param input any
---@return string? body
---@return moonsieve.Error?
local function answer_run(policy, input)
  local value, trace = policy:run(input, { key = variables.http_x_moonsieve_key, keep_digits = true })
  if value == nil then
    return nil, trace
  end
  local served = policy.arms and policy.arms[trace.arm].policy or policy
  local answer = {
    value = json.raw(assert(json.encode(value, { schema = served.schema }))),
    repairs = json.array(trace.repairs or {}),
    fallback = trace.fallback == true,
    format = trace.received,
    outcome = trace.outcome,
    model = trace.model,
    arm = trace.arm,
    attempts = #trace.attempts,
    usage = trace.usage,
    cost = trace.cost,
  }
  return (assert(json.encode(json.object(answer, RUN_FIELDS), RUN_ENCODING)))
end

---@param raised any
---@return string
local function create_traceback(raised)
  return debug.traceback(log_redaction.redact_error(raised), 2)
end

--- Handles `POST /v1/run/NAME`.
function handlers.handle_run()
  local policy = route(policies, "policy")
  local query = policy and read_query(RUN_PARAMETERS, "`input`, once")
  local input = query and read_input(query.input or "text")
  if input == nil then
    return
  elseif not concurrency_limit.acquire_slot(settings.max_calls) then
    ngx.header["Retry-After"] = 1
    return responses.reject_request(
      429,
      ("%d runs are in flight, which is the limit (--max-calls)"):format(settings.max_calls)
    )
  end
  -- Left to itself nginx would kill the run, in the middle of a tool's handler and with its tokens uncounted.
  local task = transport.spawn(xpcall, answer_run, create_traceback, policy, input)
  ngx.on_abort(function()
    task:cancel()
  end)
  local answered, body, failure = task:wait()
  concurrency_limit.release_slot()
  if not answered then
    ngx.log(ngx.ERR, "moonsieve: ", tostring(body))
  end
  if not answered or (failure and (failure.is_raised or (failure.cause and failure.cause.is_raised))) then
    return responses.reject_request(500, "the policy raised an error; the server's log has it")
  elseif not body then
    return responses.send_error(failure.kind == "transport" and 502 or 422, failure)
  end
  responses.send_body(body)
end

--- Handles `GET` of /healthz, /metrics and /openapi.json, and any unknown path.
function handlers.handle_page()
  local path, method = variables.uri, ngx.req.get_method()
  if not admitted(path == "/healthz") then
    return
  elseif not pages[path] then
    return responses.reject_request(404, "there is nothing at that path; /openapi.json lists what there is")
  elseif method ~= "GET" and method ~= "HEAD" then
    ngx.header["Allow"] = "GET, HEAD"
    return responses.reject_request(405, "use GET")
  end
  responses.send_body(pages[path]())
end

--- Handles a request whose body exceeds `--max-body`.
function handlers.handle_too_large()
  if admitted() then
    responses.reject_request(413, ("the body is over the limit of %d bytes (--max-body)"):format(settings.max_body))
  end
end

---@param value any
---@param err moonsieve.Error?
---@return any
local function insist(value, err)
  return value or error(assert(err).message, 0)
end

--- Loads the settings and the catalog in the master process, at each start and reload. If it raises in a reload, the
--- old workers stay.
function handlers.initialize()
  settings = json.decode(assert(os.getenv("MOONSIEVE_SERVE"))) --[[@as moonsieve.ServeSettings]]
  token, on_loopback = settings.token, urls.is_loopback_host(settings.host)
  require("moonsieve.resty").setup({ redis = settings.redis })
  for _, path in ipairs(settings.require) do
    log_redaction.add_source(path, files.read(path) or "")
    dofile(path)
  end
  model_overrides.set_default(settings.model and model_overrides.AMBIGUOUS)
  local catalog = insist(server_catalog.load(settings))
  if settings.events then
    insist(telemetry.set_log_path(settings.events))
  end
  if settings.record then
    require("moonsieve.recording").set_default({ path = settings.record })
  end
  for name, schema in pairs(catalog.schemas) do
    parsers[PARSE .. name] = { name = name, schema = schema }
  end
  for name, policy in pairs(catalog.policies) do
    policies[RUN .. name] = policy
  end
  pages["/healthz"] = function()
    return '{"status":"ok"}'
  end
  pages["/metrics"] = function()
    ngx.header["Content-Type"] = "text/plain; version=0.0.4; charset=utf-8"
    return telemetry.metrics():sub(1, -2)
  end
  pages["/openapi.json"] = function()
    return require("moonsieve.server.openapi").render_document(catalog, token ~= nil)
  end
  responses.retire_old_workers()
end

return handlers
