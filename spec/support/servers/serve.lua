--- Runs `moonsieve serve` on a free loopback port, and sends requests to it.
local cli = require("spec.support.cli")
local daemon = require("spec.support.servers.daemon")
local json = require("moonsieve.json")
local system = require("moonsieve.system")
local transport = require("moonsieve.transport")

local serve = {}

--- GET, or POST with a body. The response has `status`, `headers`, `body` and, when the body is JSON, `json`.
local function request(server, path, body, headers)
  local response, err = transport.request({ url = server.url .. path, body = body, headers = headers })
  if response then
    response.json = json.decode(response.body)
  end
  return response, err
end

--- The process ids of nginx's master and of its workers.
local function processes(server)
  local function children(pid)
    local file, found = assert(io.open(("/proc/%d/task/%d/children"):format(pid, pid))), {}
    for child in file:read("*a"):gmatch("%d+") do
      found[#found + 1] = tonumber(child)
    end
    file:close()
    return found
  end
  local master = children(server.pid)[1]
  return master, children(master)
end

--- Reloads, and waits until no old worker is left.
local function reload(server)
  local _, old = server:get_process_ids()
  server:send_signal("HUP")
  daemon.wait_until(function()
    transport.sleep(0.01)
    for _, pid in ipairs(old) do
      if system.stat("/proc/" .. pid) then
        return false
      end
    end
    return true
  end, "the old workers to end")
end

--- Starts the server with the arguments `arguments`, and returns once it listens or has exited. `options.before`
--- precedes the program, after `env`.
function serve.start(arguments, options)
  options = options or {}
  local port = options.port or daemon.find_free_port()
  local command = "env -u MOONSIEVE_TOKEN -u MOONSIEVE_REDIS_URL -u MOONSIEVE_MODEL %s '%s' serve --port %d %s"
  local server = daemon.start(command:format(options.before or "", options.program or cli.path, port, arguments))
  server:wait_for_output("listening on")
  server.port, server.url = port, "http://127.0.0.1:" .. port
  server.request, server.get_process_ids, server.reload = request, processes, reload
  return server
end

--- Calls `send(index)` `count` times, at most `concurrency` at once.
function serve.run_concurrently(count, concurrency, send)
  local tasks, sent = {}, 0
  for lane = 1, concurrency do
    tasks[lane] = transport.spawn(function()
      while sent < count do
        sent = sent + 1
        send(sent)
      end
    end)
  end
  for _, task in ipairs(tasks) do
    task:wait()
  end
end

return serve
