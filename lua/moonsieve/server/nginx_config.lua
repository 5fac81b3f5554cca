--- Finds an nginx with the Lua module, and generates the server's configuration for it.
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")

local nginx_config = {}

local INSTALL = "install nginx and libnginx-mod-http-lua, or OpenResty"
local LUA_MODULES = { "ndk_http_module.so", "ngx_http_lua_module.so" }
local PROXY_MODULES = { "proxy", "fastcgi", "uwsgi", "scgi" }
local SPARE_CONNECTIONS, TRAILER_BYTES = 4096, 4096

-- It holds no secret, and no path of the user's: those travel in the environment.
local TEMPLATE = [[
@main@
@environment@
daemon off;
worker_processes @workers@;
pid nginx.pid;
lock_file nginx.lock;
error_log stderr warn;
events { worker_connections @connections@; }
http {
  access_log off;
  server_tokens off;
  default_type application/json;
  @temp_paths@
  client_max_body_size @max_body@;
  client_body_buffer_size @body_buffer@;
  client_header_buffer_size 16k;
  client_header_timeout 5s;
  client_body_timeout 30s;
  keepalive_requests 1000000;
  @resolver@
  lua_shared_dict moonsieve 32m;
  lua_socket_log_errors off;
  lua_max_pending_timers @connections@;
  lua_max_running_timers @connections@;
  init_by_lua_block { require("moonsieve.server.handlers").initialize() }
  init_worker_by_lua_block { require("moonsieve.server.concurrency_limit").initialize_worker() }
  server {
    listen @address@ backlog=4096;
    error_page 413 /too-large;
    location /v1/parse/ { content_by_lua_block { package.loaded["moonsieve.server.handlers"].handle_parse() } }
    location /v1/run/ {
      lua_check_client_abort on;
      content_by_lua_block { require("moonsieve.server.handlers").handle_run() }
    }
    location / { content_by_lua_block { require("moonsieve.server.handlers").handle_page() } }
    location @last {
      keepalive_timeout 0;
      content_by_lua_block { require("moonsieve.server.response").handle_closing_response() }
    }
    location = /too-large {
      internal;
      client_max_body_size 0;
      content_by_lua_block { require("moonsieve.server.handlers").handle_too_large() }
    }
  }
}
]]

---@class moonsieve.NginxInstallation
---@field program string
---@field build string what `nginx -V` says
---@field modules string[] those to load

---@return string?
local function search()
  for _, name in ipairs({ "nginx", "openresty" }) do
    for folder in ((os.getenv("PATH") or "") .. ":/usr/sbin:/usr/local/openresty/bin"):gmatch("[^:]+") do
      if system.stat(folder .. "/" .. name) then
        return folder .. "/" .. name
      end
    end
  end
end

--- Returns the build options of the nginx `program`, and the modules that it must load.
---@param program string? found on PATH or in the usual places when nil
---@return moonsieve.NginxInstallation?
---@return moonsieve.Error?
function nginx_config.find_installation(program)
  program = program or search()
  if not program then
    return nil, errors.new("usage", "nginx was not found: " .. INSTALL)
  end
  local pipe = assert(io.popen(("'%s' -V 2>&1"):format((program:gsub("'", [['\'']])))))
  local build = pipe:read("*a")
  pipe:close()
  if not build:find("nginx version", 1, true) then
    return nil, errors.new("usage", ("%s does not run as nginx: %s"):format(program, INSTALL))
  end
  local found = { program = program, build = build, modules = {} }
  if not (build:find("%-%-add%-module=%S*ngx_lua") or build:find("%-%-add%-module=%S*lua%-nginx")) then
    local prefix = build:match("%-%-prefix=(%S+)") or "/usr/local/nginx"
    for index, name in ipairs(LUA_MODULES) do
      found.modules[index] = (build:match("%-%-modules%-path=(%S+)") or prefix .. "/modules") .. "/" .. name
      if not system.stat(found.modules[index]) then
        return nil, errors.new("usage", ("%s has no Lua module: %s"):format(program, INSTALL))
      end
    end
  end
  return found
end

--- The directives for the top of a configuration that load the Lua module, and keep a root's workers root.
---@param found moonsieve.NginxInstallation
---@return string
local function main_directives(found)
  local lines = {}
  for index, path in ipairs(found.modules) do
    lines[index] = ('load_module "%s";'):format(path)
  end
  lines[#lines + 1] = system.getuid() == 0 and "user root;" or nil
  return table.concat(lines, "\n")
end

--- The directives for an http block that keep nginx out of the system's folders.
---@param found moonsieve.NginxInstallation
---@return string
local function private_paths(found)
  local directives = { "client_body_temp_path spool;" }
  for _, name in ipairs(PROXY_MODULES) do
    if not found.build:find(("--without-http_%s_module"):format(name), 1, true) then
      directives[#directives + 1] = name .. "_temp_path spool;"
    end
  end
  return table.concat(directives, " ")
end

--- nginx drops each variable that is not named, and a policy may read any.
---@return string
local function environment()
  local lines = {}
  for name in pairs(system.environ()) do
    lines[#lines + 1] = name:find("^[%a_][%w_]*$") and ("env %s;"):format(name) or nil
  end
  table.sort(lines)
  return table.concat(lines, "\n")
end

--- Redis is reached through nginx's own resolver, which has to be told the name servers.
---@return string
local function resolver()
  local servers = {}
  for address in ("\n" .. (files.read("/etc/resolv.conf") or "")):gmatch("\nnameserver%s+([%x.:]+)%f[%s%z]") do
    servers[#servers + 1] = address:gsub("^.*:.*$", "[%0]")
  end
  return servers[1] and ("resolver %s;"):format(table.concat(servers, " ")) or ""
end

--- Returns the text of nginx.conf.
---@param installation moonsieve.NginxInstallation
---@param settings moonsieve.ServeSettings
---@return string
function nginx_config.render_configuration(installation, settings)
  return (
    TEMPLATE:gsub("@([%w_]+)@", {
      main = main_directives(installation),
      environment = environment(),
      workers = settings.workers,
      connections = 2 * settings.max_calls + SPARE_CONNECTIONS,
      temp_paths = private_paths(installation),
      max_body = settings.max_body,
      -- A body that overflows the buffer goes to disk, and a chunk's framing can be five times its one byte of data.
      body_buffer = 6 * settings.max_body + TRAILER_BYTES,
      resolver = settings.redis and resolver() or "",
      address = settings.host .. ":" .. settings.port,
    })
  )
end

return nginx_config
