--- Measures `moonsieve serve`. The argument is the Python that has FastAPI. Every server has one worker.
local daemon = require("spec.support.servers.daemon")
local files = require("moonsieve.util.files")
local nginx = require("spec.support.servers.nginx")
local scripted_server = require("spec.support.servers.scripted_server")
local serve = require("spec.support.servers.serve")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")
local transport = require("moonsieve.transport")

local ROUNDS, ROUND_SECONDS, CONNECTIONS = 4, 1, 64
local SOAK_REQUESTS, SOAK_SECONDS = 1e6, 50
local CALLS, RELOADS = 1000, 4

local FOLDER = system.cwd() .. "/bench/serve"
local TICKET = '{"category":"billing","priority":"high","summary":"The customer was charged twice for the annual plan '
  .. 'and asks for one of the two payments to be refunded.","tags":["refund","duplicate-charge","annual-plan"]}'
local WORKLOADS = {
  { label = "ticket", schema = "ticket", body = TICKET },
  { label = "ticket, refused", schema = "ticket", body = TICKET:gsub("high", "urgent"), refused = true },
  { label = "50 tickets", schema = "queue", body = "[" .. TICKET:rep(50, ",") .. "]" },
}
local REPAIRED = { schema = "ticket", body = "Here it is:\n```json\n" .. TICKET:gsub("]}", "],}") .. "\n```" }

local CORES = assert(files.read("/proc/self/status")):match("Cpus_allowed_list:%s*(%S+)")
local BUSY = 0.9

local function confine(pid, cores)
  os.execute(("taskset -apc %s %d >/dev/null"):format(cores, pid))
end

--- Of every thread of a process.
local function cpu_seconds(pid)
  local nanoseconds = 0
  for _, thread in ipairs(assert(system.list(("/proc/%d/task"):format(pid)))) do
    nanoseconds = nanoseconds + assert(files.read(("/proc/%d/task/%s/schedstat"):format(pid, thread))):match("%d+")
  end
  return nanoseconds / 1e9
end

local function megabytes(pid)
  return assert(files.read(("/proc/%d/status"):format(pid))):match("VmRSS:%s*(%d+)") / 1024
end

local function worker_of(server)
  local _, workers = server:get_process_ids()
  return workers[1]
end

--- Starts wrk. The function that it gives waits for the requests, microseconds, refusals and lost requests.
local function start_wrk(url, workload, seconds, cores)
  system.setenv("BODY", workload.body)
  local command = "taskset -c %s wrk -t1 -c%d -d%ds -s bench/serve/post.lua %s%s"
  local pipe = assert(io.popen(command:format(cores or CORES, CONNECTIONS, seconds, url, workload.schema)))
  return function()
    local output = pipe:read("*a")
    pipe:close()
    return output:match("counts (%d+) (%d+) (%d+) (%d+)")
  end
end

--- One round of wrk. Gives the requests, the requests a second, and the server's CPU seconds for each.
local function load(url, pid, workload, apart)
  confine(pid, apart and CORES:match("^%d+") or CORES)
  local before = cpu_seconds(pid)
  local requests, microseconds, refused, lost = start_wrk(url, workload, ROUND_SECONDS, apart and CORES:match("%d+$"))()
  assert(lost == "0" and refused == (workload.refused and requests or "0"), url .. " gave unexpected answers")
  return tonumber(requests), requests / microseconds * 1e6, (cpu_seconds(pid) - before) / requests
end

--- Each rival's best round. They take turns, so that noise falls on all alike. wrk needs as much CPU as nginx, so
--- every other round gives each a core of its own: that is best on a quiet machine, and worst beside another program.
local function best_of(rivals, workload)
  local best = {}
  for round = 1, ROUNDS do
    for index, rival in ipairs(rivals) do
      local _, rate, cost = load(rival.url, rival.pid, workload, round % 2 == 1)
      local before = best[index] or { rate = 0, cost = math.huge }
      rate, cost = math.max(rate, before.rate), math.min(cost, before.cost)
      local text = ("%.0f%s (%.1f µs)"):format(rate, rate * cost < BUSY and "†" or "", cost * 1e6)
      best[index] = { rate = rate, cost = cost, text = text }
    end
  end
  return best
end

local function compare(ours, python)
  local port = daemon.find_free_port()
  local command = "'%s' -B -m uvicorn --app-dir '%s' peer:app --port %d --loop uvloop --http httptools --no-access-log"
  local peer = daemon.start(command:format(python, FOLDER, port))
  peer:wait_for_output("Uvicorn running")
  local floor = nginx.start({
    main = "master_process off;",
    http = "keepalive_requests 100000000;",
    server = "location / { return 200 '{}'; }",
  })
  local rivals = {
    { url = ours.url .. "/v1/parse/", pid = worker_of(ours) },
    { url = ("http://127.0.0.1:%d/typed/"):format(port), pid = peer.pid },
    { url = ("http://127.0.0.1:%d/tuned/"):format(port), pid = peer.pid },
  }
  print("Requests a second, with the server's CPU time for each in brackets.\n")
  print("| `/v1/parse` | moonsieve | FastAPI, typed route | ratio | FastAPI, tuned by hand | ratio |")
  print("|---|---|---|---|---|---|")
  for _, workload in ipairs(WORKLOADS) do
    local best = best_of(rivals, workload)
    local cells = { ("%s, %d B"):format(workload.label, #workload.body), best[1].text }
    for index = 2, #best do
      local speed, thrift = best[1].rate / best[index].rate, best[index].cost / best[1].cost
      cells[#cells + 1] = ("%s | %.1fx (%.1fx)"):format(best[index].text, speed, thrift)
    end
    print("| " .. table.concat(cells, " | ") .. " |")
  end
  local bound = best_of({ { url = floor.url .. "/", pid = floor:get_pid() } }, WORKLOADS[1])[1]
  print("\nnginx alone, ignoring the ticket and answering with a constant: " .. bound.text)
  print("\n† The server was not kept busy: wrk or another program set this rate. Compare the CPU times.")
  floor:stop()
  peer:stop()
end

local function soak(ours)
  local pid, mix, sent, round = worker_of(ours), { WORKLOADS[1], WORKLOADS[2], REPAIRED }, 0, 0
  print("\n| More requests: valid, refused and repaired | Worker's memory |\n|---|---|")
  for quarter = 0, 4 do
    while sent < SOAK_REQUESTS * quarter / 4 and round < SOAK_SECONDS / ROUND_SECONDS do
      sent, round = sent + load(ours.url .. "/v1/parse/", pid, mix[round % #mix + 1]), round + 1
    end
    local short = sent < SOAK_REQUESTS * quarter / 4
    print(("| %d%s | %.1f MB |"):format(sent, short and ", when time ran out" or "", megabytes(pid)))
    if short then
      return
    end
  end
end

--- The calls start together and the model takes a second over each, so for a while the worker only waits.
local function hold_calls(ours, model)
  local pid, answered, waits = worker_of(ours), 0, {}
  model:set_script({ { text = TICKET, delay = 1 } })
  local started, cpu_at_start = transport.now(), cpu_seconds(pid)
  local callers = transport.spawn(serve.run_concurrently, CALLS, CALLS, function()
    local status = assert(ours:request("/v1/run/ticket", "I was charged twice.")).status
    answered = answered + (status == 200 and 1 or 0)
  end)
  while model:get_stats().received < CALLS do
    transport.sleep(0.02)
  end
  local idle_from, cpu_before = transport.now(), cpu_seconds(pid)
  transport.sleep(0.2)
  local idle_share = (cpu_seconds(pid) - cpu_before) / (transport.now() - idle_from)
  local memory = megabytes(pid)
  while not callers.done do
    local asked = transport.now()
    assert(ours:request("/healthz"))
    waits[#waits + 1] = (transport.now() - asked) * 1e3
    transport.sleep(0.01)
  end
  callers:wait()
  table.sort(waits)
  print(("\n| %d model calls of a second each, on one worker | |\n|---|---|"):format(CALLS))
  print(("| answered with a value | %d, in %.2f s |"):format(answered, transport.now() - started))
  print(("| most at the model at once | %d |"):format(model:get_stats().peak))
  print(
    ("| `/healthz` meanwhile, median and worst | %.1f ms, %.1f ms |"):format(
      waits[math.ceil(#waits / 2)],
      waits[#waits]
    )
  )
  print(("| CPU while all wait | %.1f%% |"):format(idle_share * 100))
  print(("| CPU for each call | %.0f µs |"):format((cpu_seconds(pid) - cpu_at_start) / CALLS * 1e6))
  print(("| worker's memory | %.0f MB |"):format(memory))
end

local function reload_under_load(ours)
  local finish = start_wrk(ours.url .. "/v1/parse/", WORKLOADS[1], RELOADS + 1)
  for _ = 1, RELOADS do
    system.sleep(0.5)
    ours:reload()
  end
  local requests, _, refused, lost = finish()
  print(
    ("\n%d reloads under keep-alive load: %d of %d requests lost."):format(RELOADS, refused + lost, requests + lost)
  )
end

local model = scripted_server.start()
local policies = temp_files.create_directory({ ["ticket.lua"] = assert(files.read("lua/policies/ticket.lua")) })
local ours = serve.start(
  ("--workers 1 --schemas '%s/schemas' --policies %s --model openai/scripted"):format(FOLDER, policies),
  { before = "OPENAI_API_KEY=none OPENAI_BASE_URL=" .. model.url }
)
assert(not ours:get_exit_status(), ours:read_log())
compare(ours, arg[1])
soak(ours)
hold_calls(ours, model)
reload_under_load(ours)
ours:stop()
model:stop()
