--- Runs nginx from a private prefix, on a free loopback port, with this checkout's modules on its path.
local daemon = require("spec.support.servers.daemon")
local files = require("moonsieve.util.files")
local socket_http = require("socket.http")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")

local nginx = {}

--- What keeps an nginx in the foreground and inside its prefix, for the top of its configuration and for `http`.
nginx.MAIN_DIRECTIVES = [[
load_module /usr/lib/nginx/modules/ndk_http_module.so;
load_module /usr/lib/nginx/modules/ngx_http_lua_module.so;
daemon off;
pid nginx.pid;
]] .. (system.getuid() == 0 and "user root;\n" or "")
nginx.HTTP_DIRECTIVES = [[
access_log off;
client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
]]

local CONFIGURATION = [[
@MAIN@
worker_rlimit_nofile 8192;
events { worker_connections 4096; }
http {
  lua_package_path "@PATH@";
  lua_package_cpath "@CPATH@";
  @HTTP@
  server {
    listen 127.0.0.1:@PORT@ backlog=4096;
    location = /_ready { return 204; }
    @SERVER@
  }
}
]]

local Nginx = {}
Nginx.__index = Nginx

--- Starts nginx. `options.main`, `.http` and `.server` are directives for those blocks; `.prefix` precedes the command.
function nginx.start(options)
  local self = setmetatable({ directory = temp_files.create_directory(), port = daemon.find_free_port() }, Nginx)
  self.url = "http://127.0.0.1:" .. self.port
  temp_files.write(self.directory .. "/nginx.conf", (CONFIGURATION:gsub("@(%u+)@", {
    MAIN = nginx.MAIN_DIRECTIVES .. (options.main or ""),
    HTTP = nginx.HTTP_DIRECTIVES .. (options.http or ""),
    SERVER = options.server or "",
    PORT = self.port,
    PATH = system.cwd() .. "/?.lua;" .. package.path,
    CPATH = package.cpath,
  })))
  local command = "%s nginx -p %s -c nginx.conf -e error.log"
  self.process = daemon.start(command:format(options.prefix or "", temp_files.quote_for_shell(self.directory)))
  daemon.wait_until(function()
    local log = self:read_log()
    assert(not log:find("%[emerg%]") and not log:find("init_by_lua[%w_]* error"), log)
    return self:get_pid() and self:fetch("/_ready")
  end, "nginx to start")
  return self
end

--- Sends GET, or POST with `body`. Returns the body, the status and the headers.
function Nginx:fetch(path, body)
  return socket_http.request(self.url .. path, body)
end

--- Returns the master's process id, once it has started.
function Nginx:get_pid()
  return tonumber((files.read(self.directory .. "/nginx.pid")))
end

--- Returns the error log.
function Nginx:read_log()
  return files.read(self.directory .. "/error.log") or ""
end

--- Sends SIGHUP.
function Nginx:reload()
  os.execute("kill -HUP " .. self:get_pid())
end

--- Stops nginx.
function Nginx:stop()
  self.process:stop()
end

return nginx
