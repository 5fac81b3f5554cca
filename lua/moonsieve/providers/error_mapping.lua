--- Maps a failed call to an error with a reason, `retryable` and `retry_after`, and without secrets.
local endpoints = require("moonsieve.providers.endpoint")
local errors = require("moonsieve.util.errors")
local system = require("moonsieve.system")
local wire_values = require("moonsieve.protocols.wire_values")

local error_mapping = {}

-- The patterns of BY_MESSAGE take more than linear time.
local SEARCHED_BYTES = 300
local RETRYABLE = { bad_response = true, rate_limit = true, server = true, timeout = true }

local BY_STATUS = {
  [401] = "auth",
  [402] = "quota",
  [403] = "auth",
  [404] = "not_found",
  [408] = "timeout",
  [409] = "server",
  [429] = "rate_limit",
  [501] = "bad_request",
}

-- Words in an error's code, type or status that say more than the HTTP status does.
local BY_CODE = {
  API_KEY_INVALID = "auth",
  billing_error = "quota",
  content_filter = "filtered",
  context_length_exceeded = "context_overflow",
  credit_balance_exhausted = "quota",
  enforced_spend_limit_reached = "quota",
  exceed_context_size_error = "context_overflow",
  insufficient_quota = "quota",
  organization_spend_limit_exceeded = "quota",
  organization_usage_limit_exceeded = "quota",
  project_spend_limit_exceeded = "quota",
}

-- The status that an error inside a 200 response stands for.
local STATUS_OF_CODE = {
  authentication_error = 401,
  invalid_api_key = 401,
  invalid_prompt = 400,
  invalid_request_error = 400,
  not_found_error = 404,
  permission_error = 403,
  rate_limit_error = 429,
  rate_limit_exceeded = 429,
  slow_down = 429,
}

local BY_MESSAGE = {
  { "api key not valid", "auth" },
  { "credit balance is too low", "quota" },
  { "prompt is too long", "context_overflow" },
  { "maximum context length", "context_overflow" },
  { "exceeds the .*context", "context_overflow" },
  { "input token count .* exceeds", "context_overflow" },
  { "^request too large for", "context_overflow" },
  -- llama.cpp answers these with status 500.
  { "^failed to parse", "bad_request" },
  { "^failed to initialize samplers", "bad_request" },
  { "json%.exception", "bad_request" },
}

---@param model moonsieve.Model
---@param reason string
---@return string
local function advice(model, reason)
  if reason == "auth" then
    return "; check " .. endpoints.describe_key_settings(model)
  elseif reason == "connect" then
    return "; start the server, or set " .. endpoints.describe_url_settings(model)
  elseif reason == "not_found" then
    return "; check the model's name and " .. endpoints.describe_url_settings(model)
  elseif reason == "redirect" then
    return "; redirects are not followed, so put the final address in " .. endpoints.describe_url_settings(model)
  end
  return ""
end

---@param text? string
---@return number?
local function read_decimal(text)
  return tonumber((text or ""):match("^%s*(%d+%.?%d*)%s*$") or "")
end

---@param headers table<string, string>
---@param details table[]
---@return number? seconds
local function wait_hint(headers, details)
  local milliseconds = read_decimal(headers["retry-after-ms"])
  local date = require("moonsieve.curl").date(headers["retry-after"] or "")
  local seconds = milliseconds and milliseconds / 1000
    or read_decimal(headers["retry-after"])
    or date and math.max(0, date - system.time())
  for _, detail in ipairs(details) do
    seconds = seconds or read_decimal((wire_values.as_text(detail.retryDelay) or ""):match("^(.*)s$"))
  end
  return seconds
end

--- Returns the error object in the decoded response body or event `body`, in any provider's form.
---@param body any
---@return table?
function error_mapping.find_error_object(body)
  body = wire_values.as_table(body)
  body = wire_values.as_table(body[1] or body.response or body)
  if type(body.error) == "table" then
    return body.error
  elseif wire_values.as_text(body.error) then
    return { message = body.error }
  elseif body.type == "error" or body.object == "error" then
    return body
  end
end

---@param report table
---@param status integer
---@return string
local function classify(report, status)
  local codes = { report.code or false, report.type or false, wire_values.as_table(report.details).error_code or false }
  for _, detail in ipairs(wire_values.filter_tables(report.details)) do
    codes[#codes + 1] = detail.reason
    for _, violation in ipairs(wire_values.filter_tables(detail.violations)) do
      if (wire_values.as_text(violation.quotaId) or ""):find("PerDay") then
        return "quota"
      end
    end
  end
  for _, code in ipairs(codes) do
    if BY_CODE[code] then
      return BY_CODE[code]
    end
  end
  local message = (wire_values.as_text(report.message) or ""):sub(1, SEARCHED_BYTES):lower()
  for _, rule in ipairs(BY_MESSAGE) do
    if message:find(rule[1]) then
      return rule[2]
    end
  end
  if status < 300 then
    local number = wire_values.as_count(report.code)
    status = STATUS_OF_CODE[report.code] or STATUS_OF_CODE[report.type] or (number >= 400 and number or 500)
  end
  return BY_STATUS[status] or (status >= 500 and "server") or (status >= 400 and "bad_request") or "redirect"
end

---@param response { status: integer, headers: table<string, string>, body: string }
---@param body any
---@return string
local function describe_body(response, body)
  if not response.body:find("%S") then
    return "an empty body"
  elseif response.body:find("^%s*<") then
    return "an HTML page"
  end
  return body == nil and "a body that is not valid JSON" or "a body that is no reply of this API"
end

--- Returns the error for a `response` that is not a reply: an error status, an error inside a 200, or an unknown body.
---@param model moonsieve.Model
---@param response { status: integer, headers: table<string, string>, body: string }
---@param body any decoded, if it is JSON
---@param redactor moonsieve.Redactor
---@return moonsieve.Error
function error_mapping.map_response_error(model, response, body, redactor)
  local status, report = response.status, error_mapping.find_error_object(body)
  local reason = (report or status >= 300) and classify(report or wire_values.as_table(body), status) or "bad_response"
  report = report or wire_values.as_table(body)
  local said = wire_values.as_text(report.message) or wire_values.as_text(report.detail)
  local what = said and redactor:redact_message(said) or describe_body(response, body)
  local heading = status < 300 and said and "the reply failed" or "HTTP " .. status
  local message = ("%s: %s: %s%s"):format(model.id, heading, what, advice(model, reason))
  local retryable, verdict = RETRYABLE[reason] or false, response.headers["x-should-retry"]
  if verdict == "false" or (verdict == "true" and reason ~= "quota") then
    retryable = verdict == "true"
  end
  local retry_after = wait_hint(response.headers, wire_values.filter_tables(report.details))
  return errors.new(
    "transport",
    message,
    { status = status, reason = reason, retryable = retryable, retry_after = retry_after }
  )
end

--- Returns the retryable error for a response that began as a reply but cannot be used.
---@param model moonsieve.Model
---@param reason "interrupted"|"bad_response"
---@param message string
---@return moonsieve.Error
function error_mapping.create_reply_error(model, reason, message)
  return errors.new("transport", ("%s: %s"):format(model.id, message), { reason = reason, retryable = true })
end

--- Adds the id of `model`, and the setting to check, to the message of the transport error `err`.
---@param model moonsieve.Model
---@param err moonsieve.Error
---@return moonsieve.Error
function error_mapping.map_transport_error(model, err)
  local more = err.reason == "config"
    and err.message:find("URL")
    and "; check " .. endpoints.describe_url_settings(model)
  err.message = ("%s: %s%s"):format(model.id, err.message, more or advice(model, err.reason))
  err.feedback = err.message
  return err
end

return error_mapping
