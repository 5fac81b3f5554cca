--- Writes and reads recordings, which have one JSON line for each run with all its requests and replies.
local arguments = require("moonsieve.util.arguments")
local chat_messages = require("moonsieve.protocols.messages")
local digest = require("moonsieve.digest")
local digits = require("moonsieve.json.digits")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local isolation = require("moonsieve.context.isolation")
local json = require("moonsieve.json")
local path_labels = require("moonsieve.telemetry.path_labels")
local safe_call = require("moonsieve.telemetry.safe_call")
local system = require("moonsieve.system")

local recording = {}

recording.VERSION = 1

local SETTINGS = { path = "string", sample = "number|function", redact = "function" }
-- stylua: ignore
local RECORD_KEYS = {
  "version", "policy", "policy_version", "schema_version", "task", "time", "input", "outcome", "value", "error",
  "usage", "cost", "seconds", "attempts",
}
-- stylua: ignore
local ATTEMPT_KEYS = {
  "step", "model", "format", "layout", "mode", "strategy", "partial", "messages", "reply", "finish", "tool_calls",
  "received", "outcome", "repairs", "error", "feedback", "usage", "cost", "model_seconds",
}
-- What replay computes with. A file may have been edited by hand, or by `redact`.
local RECORD_SCHEMA = [[{
  "required": ["policy", "attempts"],
  "properties": {
    "policy": {"type": "string"}, "usage": {"$ref": "#/$defs/usage"}, "error": {"$ref": "#/$defs/error"},
    "cost": {"type": "number"}, "seconds": {"type": "number"},
    "attempts": {"type": "array", "items": {"type": "object", "properties": {
      "step": {"type": "integer"}, "model": {"type": "string"}, "format": {"type": "string"},
      "reply": {"type": "string"}, "finish": {"type": "string"}, "model_seconds": {"type": "number"},
      "tool_calls": {"type": "array", "items": {"type": "object"}},
      "usage": {"$ref": "#/$defs/usage"}, "error": {"$ref": "#/$defs/error"}
    }}}
  },
  "$defs": {
    "usage": {"type": "object", "required": ["input_tokens", "output_tokens"],
      "properties": {"input_tokens": {"type": "number"}, "output_tokens": {"type": "number"}}},
    "error": {"type": "object", "properties": {"kind": {"type": "string"}, "message": {"type": "string"}}}
  }
}]]
-- A record nests the input and the value, which may each be at the default limit of 512 levels.
local LIMITS = { depth = 1024 }
local SELF_DESCRIBING = { json = true, toon = true, pairs = true }

local default
local layouts = setmetatable({}, { __mode = "k" })
-- The share of a run that sampling has passed over, for each `record` setting.
local owed = setmetatable({}, { __mode = "k" })

--- Returns `settings`. Raises if it is not a valid `record` option.
---@param settings any
---@return table settings
function recording.check_settings(settings)
  arguments.check_options("record", settings, SETTINGS)
  if not settings.path then
    error("record: it needs a path", 0)
  elseif type(settings.sample) == "number" and not (settings.sample >= 0 and settings.sample <= 1) then
    error("record: 'sample' must be from 0 to 1", 0)
  end
  return settings
end

--- Sets the `record` option of every policy that has none.
---@param settings table?
function recording.set_default(settings)
  default = settings and recording.check_settings(settings)
end

--- Returns a digest of the wire schema of `step`, if its replies lack the real field names and so can be read only
--- under that schema.
---@param step moonsieve.Step
---@return string? layout a digest of that schema; nil if the reply speaks for itself
function recording.compute_layout_digest(step)
  if not step.schema or (SELF_DESCRIBING[step.format] and not step.mappings[1]) then
    return nil
  end
  if not layouts[step] then
    local sum = digest.new():add(assert(json.encode(step.schema:bundle())))
    for _, mapping in ipairs(step.mappings) do
      sum:add(json.encode(mapping.data or {}) or "")
    end
    layouts[step] = sum:finish()
  end
  return layouts[step]
end

--- The named fields of `source`, with `changed` over them, as an object in that order.
---@param keys string[]
---@param source table
---@param changed table
---@return table
local function select_fields(keys, source, changed)
  local object = json.object({}, {})
  for _, key in ipairs(keys) do
    local value = changed[key] or source[key]
    if value ~= nil then
      json.set(object, key, value)
    end
  end
  return object
end

---@param err moonsieve.Error?
---@param schema moonsieve.Schema? names the `field` of each issue, which holds no key that the model wrote
---@return table?
local function plain_error(err, schema)
  if not err then
    return nil
  end
  local issues = json.array(json.copy(err.issues)) --[[@as table[] ]]
  for _, issue in ipairs(issues) do
    issue.field = issue.path and path_labels.get_label(schema, issue.path)
  end
  return { kind = err.kind, message = err.message, reason = err.reason, issues = issues }
end

--- Without images' bytes and providers' own fields.
---@param messages moonsieve.Message[]?
---@return table
local function plain_messages(messages)
  local list = json.array({})
  for index, message in ipairs(messages or {}) do
    local parts = type(message.content) == "table" and {} or nil
    for position, part in ipairs(parts and chat_messages.get_parts(message) or {}) do
      parts[position] = { type = part.type, text = part.text, media_type = part.media_type }
    end
    list[index] = select_fields({ "role", "id", "name", "content", "tool_calls" }, message, { content = parts })
  end
  return list
end

---@param run moonsieve.Run finished
---@return table record a copy that shares nothing with the run
local function to_record(run)
  local trace, attempts = run.trace, json.array({})
  for index, attempt in ipairs(trace.attempts) do
    attempts[index] = select_fields(ATTEMPT_KEYS, attempt, {
      layout = recording.compute_layout_digest(run.policy.steps[attempt.step]),
      messages = plain_messages(attempt.messages),
      repairs = json.array(attempt.repairs),
      error = plain_error(attempt.error, run.policy.schema),
    })
  end
  return json.copy(select_fields(RECORD_KEYS, trace, {
    version = recording.VERSION,
    policy_version = trace.version,
    task = run.prompt and chat_messages.compute_digest(run.prompt),
    time = os.date("!%Y-%m-%dT%H:%M:%SZ", math.floor(trace.started)),
    -- An input may hold what JSON cannot, such as an image's bytes.
    input = json.encode(run.input) and run.input,
    error = plain_error(trace.error, run.policy.schema),
    attempts = attempts,
  }))
end

--- One write for each line, so that several processes can share a file.
---@param path string
---@param record table
---@return true?, moonsieve.Error?
local function append(path, record)
  local line, err = json.encode(record, { limits = LIMITS })
  if not line then
    return nil, err
  end
  local file, message = system.open_append(path)
  local written
  if file then
    -- A writer that was killed may have left half a line.
    local torn = file:seek("end", -1) and file:read(1) ~= "\n"
    file:seek("end")
    written, message = file:write((torn and "\n" or "") .. line .. "\n")
    file:close()
  end
  if not written then
    return nil, errors.new("file", ("cannot record to %s: %s"):format(path, message))
  end
  return true
end

---@param settings table
---@param trace moonsieve.Trace
---@return boolean
local function sampled(settings, trace)
  local sample = settings.sample or 1
  if type(sample) == "function" then
    return sample(trace)
  end
  local share = (owed[settings] or system.monotonic() * 1e3 % 1) + sample
  owed[settings] = share % 1
  return share >= 1
end

---@param run moonsieve.Run
---@param settings table
---@return moonsieve.Error?
local function write(run, settings)
  local record = to_record(run)
  if settings.redact then
    record = settings.redact(record)
  end
  if type(record) == "table" and digits.rounds_to(run.exact_value, record.value) then
    record.value = run.exact_value
  end
  return record and select(2, append(settings.path, digits.restore(record)))
end

---@param run moonsieve.Run
---@return moonsieve.Error?
local function write_all(run)
  if not sampled(run.record, run.trace) then
    return nil
  end
  local err
  for _, nested in ipairs(run.nested_runs or {}) do
    err = write(nested, run.record) or err
  end
  return write(run, run.record) or err
end

--- Sets `run.record` to the settings under which `run` is recorded, if any.
---@param run moonsieve.Run
function recording.start_run(run)
  local settings = run.options.record
  if settings == nil then
    settings = run.policy.options.record
    settings = settings and not isolation.are_hooks_disabled() and settings
  elseif settings then
    recording.check_settings(settings)
  end
  if settings ~= false and not run.shadow then
    run.record = settings or (run.parent and run.parent.record) or (not run.parent and default or nil)
  end
end

--- Writes the finished `run` and the runs that it called. A failure is stored in `trace.record_error`, counted and
--- logged.
---@param run moonsieve.Run
function recording.finish_run(run)
  local parent = run.parent
  if parent and run.record and run.record == parent.record then
    parent.nested_runs = parent.nested_runs or {}
    for _, nested in ipairs(run.nested_runs or {}) do
      table.insert(parent.nested_runs, nested)
    end
    table.insert(parent.nested_runs, run)
  elseif run.record then
    local finished, err = pcall(write_all, run)
    err = not finished and errors.new("policy", "record: " .. tostring(err)) or err
    run.trace.record_error = err
    if err then
      -- Only the message of a file error is sure to hold none of the run's text.
      safe_call.report_error(
        "record",
        err.kind == "file" and err.message or "a run could not be sampled, redacted or encoded"
      )
    end
  end
end

local record_schema

---@param record any
---@return string? fault
local function fault_of(record)
  if type(record) ~= "table" or type(record.version) ~= "number" then
    return "it is not a recording: it has no version number"
  elseif record.version > recording.VERSION then
    return ("it has version %s, and this moonsieve reads up to %d"):format(record.version, recording.VERSION)
  end
  record_schema = record_schema or assert(require("moonsieve.schema").new(RECORD_SCHEMA, { limits = LIMITS }))
  local _, err = record_schema:validate(record)
  return err and "it is not a recording: " .. err.message
end

--- Returns an iterator over `number, record, err` for the lines of `path`. An invalid line has an error instead of a
--- record.
---@param path string
---@return (fun(): integer?, table?, moonsieve.Error?)?
---@return moonsieve.Error?
function recording.read(path)
  local lines, unreadable = files.iterate_lines(path)
  if not lines then
    return nil, unreadable
  end
  return function()
    local number, line = lines()
    if not number then
      return nil
    end
    local record, err = digits.decode(line, { limits = LIMITS })
    local fault = err and err.message or fault_of(record)
    if fault then
      return number, nil, errors.new("file", ("%s:%d: %s"):format(path, number, fault))
    end
    return number, record
  end
end

return recording
