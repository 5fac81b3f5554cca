-- Both sides make the same runs over HTTP, and CPU time counts all their threads. Ours has telemetry, the breaker and
-- the retry budget on, as by default. Instructor's figure is that of its cheaper mode.
local scripted_server = require("spec.support.servers.scripted_server")
local sieve = require("moonsieve")
local temp_files = require("spec.support.temp_files")

local ROUNDS, WARM_UP, OUR_RUNS, PEER_RUNS = 2, 20, 1000, 100
local INPUT = "I was charged twice for my subscription this month. Please refund one of the charges."
local GOOD = '{"category":"billing","priority":"high","summary":"Charged twice this month","tags":["refund","card"]}'
local CASES = {
  { title = "a ticket, valid at once", shape = "one", replies = { GOOD } },
  { title = "a ticket, after a re-ask", shape = "one", replies = { (GOOD:gsub("high", "urgent")), GOOD } },
  { title = "100 tickets, 10 KB", shape = "many", replies = { '{"tickets":[' .. GOOD:rep(100, ",") .. "]}" } },
}

local host = scripted_server.start()
local ticket = assert(sieve.load_policy("lua/policies/ticket.lua")):with({
  base_url = host.url,
  api_key = "unused",
  examples = false,
})
local item = ticket.schema:bundle()
item["$schema"] = nil
local policies = {
  one = ticket,
  many = ticket:with({
    schema = {
      type = "object",
      properties = { tickets = { type = "array", items = item } },
      required = { "tickets" },
      additionalProperties = false,
    },
  }),
}

--- Times `measure`, and makes sure that it took the expected number of calls.
local function against_script(case, runs, tool, measure)
  local script, calls = {}, (runs + WARM_UP) * #case.replies
  for index = 1, #case.replies > 1 and calls or 1 do
    local text = case.replies[(index - 1) % #case.replies + 1]
    script[index] = tool and { tool_calls = { { name = tool, arguments = text } } } or text
  end
  host:set_script(script)
  local seconds = measure()
  assert(host:get_stats().received == calls, "a client made other calls than the script expects")
  return seconds
end

local function ours(case)
  return against_script(case, OUR_RUNS, nil, function()
    local started
    for run = 1, WARM_UP + OUR_RUNS do
      started = run == WARM_UP + 1 and os.clock() or started
      assert(policies[case.shape]:run(INPUT))
    end
    return (os.clock() - started) / OUR_RUNS
  end)
end

local function instructor(case, mode)
  local tool = mode == "TOOLS" and (case.shape == "one" and "Ticket" or "Tickets") or nil
  return against_script(case, PEER_RUNS, tool, function()
    local words = { arg[1], "bench/policy/peer.py", host.url, mode, case.shape, PEER_RUNS, WARM_UP, INPUT }
    for index, word in ipairs(words) do
      words[index] = temp_files.quote_for_shell(word)
    end
    local pipe = assert(io.popen(table.concat(words, " ")))
    local seconds = pipe:read("*n")
    pipe:close()
    return assert(seconds, "the peer failed")
  end)
end

print("| CPU time a run | moonsieve, µs | Instructor, µs | ratio |\n|---|---|---|---|")
for _, case in ipairs(CASES) do
  local our_best, peer_best = math.huge, math.huge
  for _ = 1, ROUNDS do
    for _, mode in ipairs({ "TOOLS", "JSON" }) do
      our_best, peer_best = math.min(our_best, ours(case)), math.min(peer_best, instructor(case, mode))
    end
  end
  print(("| %s | %.0f | %.0f | %.1fx |"):format(case.title, our_best * 1e6, peer_best * 1e6, peer_best / our_best))
end
host:stop()
