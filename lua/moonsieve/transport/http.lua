--- HTTP calls: `open` streams a response, and `request` reads a whole one.
local errors = require("moonsieve.util.errors")
local runtime = require("moonsieve.transport.runtime")
local system = require("moonsieve.system")
local tasks = require("moonsieve.transport.tasks")
local urls = require("moonsieve.util.url")

local http = {}

---@class moonsieve.HttpRequest
---@field url string
---@field method? string POST with a body, else GET
---@field headers? table<string, string|number>
---@field body? string
---@field deadline? number
---@field connect_timeout? number
---@field max_body? integer
---@field ca_file? string

local DEFAULT_SECONDS, CONNECT_SECONDS, MAX_BODY = 60, 10, 64 * 1024 * 1024
local LONGEST_MS = 2 ^ 31 - 1
local TOKEN = "^[%w!#$%%&'*+.^_`|~-]+$"
local RETRYABLE = { connect = true, timeout = true, interrupted = true }

local last_tag = 0

---@param reason string
---@param message string
---@return moonsieve.Error
local function failure(reason, message)
  return errors.new("transport", message, { reason = reason, retryable = RETRYABLE[reason] or false })
end

--- Returns the host and port of `url`. The rest of a URL can hold a secret.
---@param url string
---@return string?
function http.get_address(url)
  return url:match("^[Hh][Tt][Tt][Pp][Ss]?://[^/?#]*@([^/?#]+)") or url:match("^[Hh][Tt][Tt][Pp][Ss]?://([^/?#]+)")
end

---@param headers table<string, string|number>
---@return string?
---@return moonsieve.Error?
local function write_headers(headers)
  local lines = ""
  for name, value in pairs(headers) do
    if not tostring(name):find(TOKEN) then
      return nil, failure("config", "a header's name has a character that HTTP does not allow")
    elseif type(value) ~= "number" and (type(value) ~= "string" or value:find("%c")) then
      return nil, failure("config", ("the header %s must be one line of text"):format(name))
    end
    lines = lines .. name .. (value == "" and ";" or ": ") .. value .. "\n"
  end
  return lines
end

---@param head string
---@return table<string, string>
local function read_headers(head)
  local headers = {}
  for name, value in head:gmatch("\n([^:\n]+):[ \t]*([^\r\n]*)") do
    name = name:lower()
    headers[name] = headers[name] and headers[name] .. ", " .. value or value
  end
  return headers
end

---@param seconds number
---@return integer
local function milliseconds(seconds)
  return math.max(1, math.min(math.ceil(seconds * 1000), LONGEST_MS))
end

---@class moonsieve.HttpCall
---@field tag integer
---@field deadline number may be brought forward
---@field streamed boolean
---@field waiter? moonsieve.Waiter set while the caller waits for news
---@field package handle? moonsieve.curl.Call
---@field package address string
---@field package started number
---@field package max_body integer
---@field package unread string
---@field package status? integer
---@field package headers? table<string, string>
---@field package err? moonsieve.Error
local Call = {}
Call.__index = Call

--- Cancels the call unless it has ended.
---@param err? moonsieve.Error what later reads give
function Call:close(err)
  if self.handle then
    self.handle:release()
    self.handle, self.err = nil, err or errors.new("cancelled", "the call was closed")
    runtime.unregister_call(self)
    if self.waiter then
      runtime.wake(self.waiter)
    end
  end
end

---@param call moonsieve.HttpCall
---@param reason string
---@param detail? string
---@return moonsieve.Error
local function explain(call, reason, detail)
  local message
  if reason == "timeout" then
    local what = call.status and "%s did not finish its answer in %.3g s" or "%s did not answer in %.3g s"
    message = what:format(call.address, system.monotonic() - call.started)
  elseif reason == "too_large" then
    message = ("the response of %s is larger than max_body (%d bytes)"):format(call.address, call.max_body)
  elseif reason == "connect" then
    message = ("cannot reach %s (%s)"):format(call.address, assert(detail):gsub("^Failed to connect to .* ms: ", ""))
  elseif reason == "tls" then
    message = ("cannot verify %s (%s); for a private authority set ca_file"):format(call.address, detail)
  elseif reason == "config" then
    message = "the URL is malformed"
  else
    message = ("the connection to %s broke (%s)"):format(call.address, detail)
  end
  return failure(reason, message)
end

--- Takes what has arrived. True if that was anything.
---@param call moonsieve.HttpCall
---@return boolean
local function take(call)
  local chunk, ending, detail, status, head = call.handle:take()
  call.unread = call.unread .. chunk
  if head then
    call.status, call.headers = status, read_headers(head)
  end
  if ending then
    call:close(detail and explain(call, ending, detail))
    call.err = detail and call.err
  end
  return chunk ~= "" or ending ~= nil or head ~= nil
end

--- Waits until there is something new, or the call has ended.
---@param call moonsieve.HttpCall
local function advance(call)
  while call.handle and not take(call) do
    call.waiter = {}
    local woken, err = tasks.wait(call.waiter, call.deadline)
    call.waiter = nil
    if err then
      call:close(err)
    elseif not woken and call.handle then
      take(call)
      call:close(explain(call, "timeout"))
    end
  end
end

--- Waits for the response's status and headers.
---@return integer? status
---@return any headers by lower-case name, or the error
function Call:head()
  while self.handle and not self.status do
    advance(self)
  end
  return self.status, self.headers or self.err
end

--- Waits for the next chunk of the body. Returns nil at its end.
---@return string?
---@return moonsieve.Error?
function Call:read()
  while self.handle and self.unread == "" do
    advance(self)
  end
  local chunk = self.unread
  self.unread = ""
  if chunk == "" then
    return nil, self.err
  end
  return chunk
end

--- Waits for the rest of the body.
---@return string?
---@return moonsieve.Error?
function Call:read_all()
  local chunks = {}
  for chunk in self.read, self do
    chunks[#chunks + 1] = chunk
  end
  return not self.err and table.concat(chunks) or nil, self.err
end

---@param request moonsieve.HttpRequest
---@param streamed boolean
---@return moonsieve.HttpCall?
---@return moonsieve.Error?
local function start(request, streamed)
  local allowed, err = tasks.can_wait()
  if not allowed then
    return nil, err
  end
  local address, started = http.get_address(request.url), system.monotonic()
  if not address or request.url:find("[%c ]") then
    return nil, failure("config", "the URL must begin with http:// or https:// and hold no spaces")
  elseif request.method and not request.method:find(TOKEN) then
    return nil, failure("config", "the method must be one word")
  end
  local deadline = request.deadline or started + DEFAULT_SECONDS
  if deadline <= started then
    return nil, failure("timeout", ("no time was left to call %s"):format(address))
  end
  local headers
  headers, err = write_headers(request.headers or {})
  if not headers then
    return nil, err
  end
  last_tag = last_tag + 1
  local call = setmetatable({
    tag = last_tag,
    deadline = deadline,
    streamed = streamed,
    address = address,
    started = started,
    max_body = math.min(request.max_body or MAX_BODY, 2 ^ 53),
    unread = "",
  }, Call)
  local client, message = runtime.register_call(call)
  if not client then
    return nil, failure("config", "cannot start the HTTP client: " .. message)
  end
  local ca_file = request.ca_file or os.getenv("SSL_CERT_FILE")
  call.handle = client:start({
    url = request.url,
    method = request.method,
    headers = headers,
    body = request.body,
    ca_file = ca_file ~= "" and ca_file or nil,
    connect_timeout_ms = milliseconds(request.connect_timeout or CONNECT_SECONDS),
    timeout_ms = milliseconds(deadline - started),
    max_body = call.max_body,
    streamed = streamed,
    direct = urls.is_loopback_host((address:gsub(":%d+$", ""))),
  }, call.tag)
  return call
end

--- Starts a streamed call. The caller must read it to its end or close it.
---@param request moonsieve.HttpRequest
---@return moonsieve.HttpCall?
---@return moonsieve.Error?
function http.open(request)
  return start(request, true)
end

--- Makes a call and returns the whole response.
---@param request moonsieve.HttpRequest
---@return { status: integer, headers: table<string, string>, body: string }?
---@return moonsieve.Error?
function http.request(request)
  local call, err = start(request, false)
  if not call then
    return nil, err
  end
  local body
  body, err = call:read_all()
  return body and { status = call.status, headers = call.headers, body = body }, err
end

return http
