--- Emits structured events to a callback or a JSON log. They contain users' text only if the option `text` is set.
local backend = require("moonsieve.telemetry.backend")
local environment = require("moonsieve.util.environment")
local errors = require("moonsieve.util.errors")
local path_labels = require("moonsieve.telemetry.path_labels")
local safe_call = require("moonsieve.telemetry.safe_call")
local system = require("moonsieve.system")

local events = {
  --- Whether anything listens. No event is built otherwise.
  is_enabled = false,
}

local VERSION = 1
local REOPEN_SECONDS = 1
local DIGEST_KEY_NAME = "events:digest_key"

local hook, with_text, configured_key, default_key
---@type { path: string, file: file*, checked: number, inode: integer? }?
local log

---@param path string
---@return table? log
---@return moonsieve.Error?
local function open(path)
  if path == "-" then
    return { path = path, file = io.stderr, checked = math.huge }
  end
  local file, message = system.open_append(path)
  if not file then
    return nil, errors.new("file", "cannot write the event log: " .. message)
  end
  return { path = path, file = file, checked = system.monotonic(), inode = (system.stat(path) or {}).inode }
end

---@param event table
local function write(event)
  assert(log)
  local now = system.monotonic()
  if now - log.checked >= REOPEN_SECONDS then
    log.checked = now
    -- A rotated log is replaced; when no new one can be made, the old one loses nothing.
    if (system.stat(log.path) or {}).inode ~= log.inode then
      log = open(log.path) or log
    end
  end
  assert(log.file:write(assert(require("moonsieve.json").encode(event)) .. "\n"))
end

--- Appends later events to the file `path`.
---@param path string? "-" is standard error, and nil stops the log
---@return true?
---@return moonsieve.Error?
function events.set_log_path(path)
  local opened, err
  if path then
    opened, err = open(path)
    if not opened then
      return nil, err
    end
  end
  log, events.is_enabled = opened, (opened or hook) ~= nil
  return true
end

--- Sets the event callback, and the options for describing text.
---@param on_event? fun(event: table)
---@param text? boolean whether events hold prompts, replies and error messages
---@param digest_key? string
function events.configure(on_event, text, digest_key)
  configured_key = digest_key
  hook, with_text, events.is_enabled = on_event, text, (log or on_event) ~= nil
end

--- Adds the version, `name` and time to `event`, and sends it to the log and the callback.
---@param name string
---@param event table
function events.emit(name, event)
  event.version, event.event, event.time = VERSION, name, system.time()
  if log then
    safe_call.call("log", write, event)
  end
  if hook then
    safe_call.call("on_event", hook, event)
  end
end

--- The key of the environment, or else a random one, which the workers of one nginx share.
---@return string
local function create_default_key()
  local key = environment.get_variable("MOONSIEVE_DIGEST_KEY")
  if key then
    return key
  end
  local store = backend.get_store()
  key = require("moonsieve.digest").generate_key()
  return store:add(DIGEST_KEY_NAME, key) and key or store:get(DIGEST_KEY_NAME) --[[@as string?]] or key
end

--- Returns the size and keyed digest of `text`, which may be a table. The text itself is included only if configured.
---@param text any
---@return { bytes: integer, digest: string, text: string? }?
function events.describe_text(text)
  if type(text) == "table" then
    text = require("moonsieve.json").encode(text)
  end
  if type(text) ~= "string" then
    return nil
  end
  default_key = default_key or create_default_key()
  local digest = require("moonsieve.digest").compute_hmac(configured_key or default_key, text)
  return { bytes = #text, digest = digest, text = with_text and text or nil }
end

--- Returns the fields of `err` that an event may contain.
---@param schema table? the compiled schema that the error's paths lead into
---@param err moonsieve.Error?
---@return table?
function events.describe_error(schema, err)
  return err
    and {
      kind = err.kind,
      reason = err.kind == "transport" and err.reason or nil,
      status = err.status,
      issues = require("moonsieve.json").array(path_labels.get_failed_fields(schema, err)),
      message = with_text and err.message or nil,
    }
end

---@param schema table?
---@param attempt table
---@return table
local function describe_attempt(schema, attempt)
  return {
    model = attempt.model,
    format = attempt.format,
    received = attempt.received,
    outcome = attempt.outcome,
    finish = attempt.finish,
    repairs = attempt.repairs and #attempt.repairs,
    retries = attempt.retries,
    usage = attempt.usage,
    model_seconds = attempt.model_seconds,
    validation_seconds = attempt.validation_seconds,
    reply = events.describe_text(attempt.reply),
    prompt = with_text and events.describe_text(attempt.messages) or nil,
    error = events.describe_error(schema, attempt.error),
  }
end

--- Emits the `run` event of `trace`.
---@param trace table
---@param schema table?
---@param input any
function events.emit_run(trace, schema, input)
  local attempts = require("moonsieve.json").array({})
  for index, attempt in ipairs(trace.attempts) do
    attempts[index] = describe_attempt(schema, attempt)
  end
  events.emit("run", {
    policy = trace.policy,
    policy_version = trace.version,
    arm = trace.arm,
    shadow = trace.shadow,
    parent = trace.parent,
    outcome = trace.outcome,
    seconds = trace.seconds,
    usage = trace.usage,
    cost = trace.cost,
    input = events.describe_text(input),
    error = events.describe_error(schema, trace.error),
    attempts = attempts,
  })
end

return events
