--- A scripted fake of a hosted model, on loopback. It answers every path with the next response of its script; the last
--- one repeats. A response is a string (the model's text) or a table of:
---   text, finish, refusal, tool_calls, usage   a Chat Completions reply, streamed if the request asks for that
---   status, headers, body, chunks              or the exact response; a table body is sent as JSON
---   delay, pause                               seconds before the response, and between its chunks
---   ending                                     "reset" or "stall", in place of a clean end
local cjson = require("cjson")
local daemon = require("spec.support.servers.daemon")
local nginx = require("spec.support.servers.nginx")
local temp_files = require("spec.support.temp_files")

local scripted_server = {}

local HTTP = [[
lua_check_client_abort on;
reset_timedout_connection on;
keepalive_requests 100000000;
client_max_body_size 16m;
client_body_buffer_size 16m;
lua_transform_underscores_in_response_headers off;
init_by_lua_block { require "spec.support.servers.scripted_handlers" }
]]

local SERVER = [[
location = /_script { content_by_lua_block { require("spec.support.servers.scripted_handlers").handle_script() } }
location = /_report { content_by_lua_block { require("spec.support.servers.scripted_handlers").handle_report() } }
location / { content_by_lua_block { require("spec.support.servers.scripted_handlers").handle_request() } }
]]

local CERTIFY = [[cd '%s' && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 \
  -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem 2>/dev/null]]

local Server = {}
Server.__index = Server

local function launch(self, options)
  local directives = SERVER
  if options and options.tls then
    local port, keys = daemon.find_free_port(), temp_files.create_directory()
    os.execute(CERTIFY:format(keys))
    self.tls_url, self.ca_file = "https://127.0.0.1:" .. port, keys .. "/certificate.pem"
    directives = ("listen 127.0.0.1:%d ssl http2; ssl_certificate %s; ssl_certificate_key %s/key.pem;\n%s"):format(
      port,
      self.ca_file,
      keys,
      SERVER
    )
  end
  self.nginx = nginx.start({ http = HTTP, server = directives, prefix = "LD_PRELOAD=" })
  self.url = self.nginx.url
  return self
end

--- Starts the server. With `options.tls`, it also listens at `tls_url`, under the self-signed certificate `ca_file`.
function scripted_server.start(options)
  return launch(setmetatable({}, Server), options)
end

--- Returns a server that runs for the duration of the enclosing `describe`.
function scripted_server.start_for_block(options)
  local busted, self = require("busted"), setmetatable({}, Server)
  busted.lazy_setup(function()
    launch(self, options)
  end)
  busted.lazy_teardown(function()
    self:stop()
  end)
  return self
end

--- Replaces the script and clears the recorded requests. With `options.barrier_count`, nothing is answered until that
--- many requests are waiting at once.
function Server:set_script(responses, options)
  local _, status = self.nginx:fetch("/_script", cjson.encode({ responses = responses, options = options or {} }))
  assert(status == 200, self.nginx:read_log())
end

--- Returns the counts of requests (`received`, `active`, `peak`, `aborted` by the client) and of `connections`.
function Server:get_stats()
  return cjson.decode((self.nginx:fetch("/_report")))
end

--- Returns the first 100 requests: `method`, `path` (with the query), `headers`, `body`, and `json`, the decoded body.
function Server:get_requests()
  local requests = self:get_stats().requests
  for _, request in ipairs(requests) do
    local ok, value = pcall(cjson.decode, request.body)
    request.json = ok and value or nil
  end
  return requests
end

--- Waits until the count `name` of `get_stats` is at least `count`.
function Server:wait_for_count(name, count)
  daemon.wait_until(function()
    return self:get_stats()[name] >= count
  end, name .. " to reach " .. count)
end

--- Stops the server.
function Server:stop()
  self.nginx:stop()
end

return scripted_server
