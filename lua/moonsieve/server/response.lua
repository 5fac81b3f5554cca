--- Sends the responses of `moonsieve serve`.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local metrics = require("moonsieve.telemetry.metrics")
local shared_dict = require("moonsieve.store.shared_dict")
local system = require("moonsieve.system")

local responses = {}

local KINDS = {
  [400] = "usage",
  [401] = "unauthorized",
  [403] = "forbidden",
  [404] = "not_found",
  [405] = "usage",
  [413] = "limit",
  [429] = "limit",
  [500] = "internal",
}
local ERROR_ORDER = getmetatable(json.object({}, { "kind", "message", "issues", "feedback" }))
-- The entry expires, in case the reload fails later on and the old workers stay.
local NEWEST, NEWEST_SECONDS, HANDOVER_SECONDS = "serve:newest", 10, 0.25

local started_at, looked_at, leaving, last_answer

--- Whether a reload is about to end this worker. It looks once a millisecond, by nginx's cached clock.
---@return boolean
local function is_leaving()
  if ngx.now() ~= looked_at then
    looked_at, leaving = ngx.now(), (shared_dict.get_dictionary():get(NEWEST) or started_at) ~= started_at
  end
  return leaving
end

--- Starts a reload's handover. nginx ends an old worker by closing its idle connections, which loses any request in
--- transit. So for a moment before that, the old workers close each connection after its response, and busy clients
--- reconnect in time.
function responses.retire_old_workers()
  local dictionary = shared_dict.get_dictionary()
  started_at = system.monotonic()
  dictionary:set(NEWEST, started_at, NEWEST_SECONDS)
  if dictionary:incr("serve:starts", 1, 0) > 1 then
    system.sleep(HANDOVER_SECONDS)
  end
end

--- Sends a body in pieces, since joining them would copy a long value once more.
---@param head string
---@param middle string
---@param tail string
local function write(head, middle, tail)
  ngx.header["Content-Length"] = #head + #middle + #tail + 1
  ngx.print(head, middle, tail, "\n")
end

--- Sends the concatenation of `head`, `middle` and `tail` as the body.
---@param head string
---@param middle? string
---@param tail? string
function responses.send_body(head, middle, tail)
  if not is_leaving() then
    return write(head, middle or "", tail or "")
  end
  -- Only a location can turn keep-alive off. nginx goes there at once, before any other request runs.
  last_answer = { head, middle or "", tail or "" }
  return ngx.exec("@last")
end

--- Handles the location @last, which sends a retiring worker's response without keep-alive.
function responses.handle_closing_response()
  write(unpack(last_answer))
end

--- Sends `err` as JSON with the HTTP `status`.
---@param status integer
---@param err moonsieve.Error
---@return nil
function responses.send_error(status, err)
  ngx.status = status
  local told = { kind = err.kind, message = err.message, issues = json.array(err.issues), feedback = err.feedback }
  local text, unfit = json.encode(setmetatable(told, ERROR_ORDER))
  if unfit then
    -- A policy's own checks write messages too.
    return responses.send_error(status, errors.new(err.kind, "the error's own text cannot be written as JSON"))
  end
  responses.send_body('{"error":', text --[[@as string]], "}")
end

--- Counts a rejected request and sends an error with the HTTP `status`. `message` must contain no text from the
--- request.
---@param status integer
---@param message string
---@return nil
function responses.reject_request(status, message)
  metrics.rejections:get_series(status):add(1)
  responses.send_error(status, errors.new(KINDS[status], message))
end

return responses
