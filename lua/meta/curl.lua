---@meta moonsieve.curl
-- luacheck: no unused
--- core/http for Lua. Its header, http.h, has the details.
local curl = {}

---@class moonsieve.curl.Client
local Client = {}

---@class moonsieve.curl.Call
local Call = {}

---@class moonsieve.curl.Framer
local Framer = {}

---@param own_thread boolean
---@return moonsieve.curl.Client?
---@return string? message
function curl.client(own_thread) end

---@param request table the fields of msv_http_request
---@param tag integer
---@return moonsieve.curl.Call
function Client:start(request, tag) end

---@param timeout_ms integer
function Client:poll(timeout_ms) end

---@return integer? tag of a call that has news
function Client:next() end

--- Listens on a Unix socket for the one connection that `accept` takes.
---@param path string
---@return true?
---@return string? message
function Client:listen(path) end

--- From now on, news sends a byte down the accepted connection.
---@return true?
---@return string? message
function Client:accept() end

---@return string chunk the body's bytes since the last take
---@return string? ending "complete", or the reason of the failure
---@return string? failure libcurl's account of it
---@return integer? status given once, with the head
---@return string? head
function Call:take() end

function Call:release() end

---@param framing "sse"|"lines"
---@return moonsieve.curl.Framer
function curl.framer(framing) end

---@param chunk? string nil ends the input
function Framer:feed(chunk) end

---@return string? data nil until more input comes
---@return string? name
function Framer:next() end

---@param text string an HTTP date
---@return integer? seconds since 1970
function curl.date(text) end

return curl
