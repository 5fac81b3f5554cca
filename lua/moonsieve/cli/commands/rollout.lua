--- `moonsieve rollout`: shows, advances or resets a rollout.
local console = require("moonsieve.terminal.console")
local environment = require("moonsieve.util.environment")
local json = require("moonsieve.json")
local redis = require("moonsieve.store.redis")
local sieve = require("moonsieve")
local stores = require("moonsieve.store")

local command = {}

local ARM_ROW = "%-15s %8s %8s %9s %8s %8s %9s %9s %11s %11s"
local PAIRS = { shadow = "shadow runs", parity = "compact against JSON" }

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:argument("action", "What to do."):choices({ "status", "advance", "reset" })
  parser:argument("policy", "The policy file that returns the rollout."):argname("POLICY")
  parser:option("--redis", "The Redis that the servers use. (default: $MOONSIEVE_REDIS_URL)"):argname("URL")
  parser:flag("--json", "Print the status as JSON.")
end

---@param part number
---@param whole? number
---@return string
local function percent(part, whole)
  return ("%.4g%%"):format(100 * part / (whole or 1))
end

---@param time integer
---@return string
local function moment(time)
  return os.date("!%Y-%m-%d %H:%M:%S UTC", time) --[[@as string]]
end

---@param status table
---@return string
local function headline(status)
  if not status.stage then
    return status.name .. ": no candidate"
  end
  local stage = ("stage %d of %d"):format(status.stage, #status.stages)
  if status.reverted then
    return ("%s: reverted in %s, at %s: %s"):format(
      status.name,
      stage,
      moment(status.reverted.time),
      status.reverted.reason
    )
  end
  return ("%s: %s, the candidate gets %s"):format(status.name, stage, percent(status.share))
end

---@param name string
---@param arm table<string, number>
---@return string
local function arm_row(name, arm)
  local runs, results = arm.runs, arm.valid + arm.repaired + arm.reasked
  return ARM_ROW:format(
    name,
    runs,
    percent(arm.valid, runs),
    percent(arm.repaired, runs),
    percent(arm.reasked, runs),
    percent(arm.failed, runs),
    percent(arm.unparsed, runs),
    ("%.3f"):format(arm.seconds / runs),
    ("%.0f"):format(arm.tokens / runs),
    arm.cost > 0 and results > 0 and ("%.3g"):format(arm.cost / results) or "-"
  )
end

---@param status table
---@return string
local function describe(status)
  local lines = { headline(status) }
  local function add(format, ...)
    lines[#lines + 1] = format:format(...)
  end
  for _, arm in ipairs(json.keys(status.guarded)) do
    add("format guard: %s of the %s's traffic asks for JSON", percent(status.guarded[arm]), arm)
  end
  if next(status.arms) then
    add("\nfigures at %s", moment(status.time))
    add(ARM_ROW, "arm", "runs", "valid", "repaired", "reasked", "failed", "unparsed", "s a run", "tokens", "cost/valid")
    for _, name in ipairs(json.keys(status.arms)) do
      add("%s", arm_row(name, status.arms[name]))
    end
  else
    add("no runs in this stage")
  end
  for _, name in ipairs(json.keys(PAIRS)) do
    local pair = status[name]
    if pair then
      local counts = "\n%s: %d agreed, %d differed, %d failed, %d skipped"
      add(counts, PAIRS[name], pair.agreed, pair.differed, pair.failed, pair.skipped)
      for _, path in ipairs(json.keys(pair.fields)) do
        local field = pair.fields[path]
        add("  %-30s %8s of %d agreed", path, percent(field.agreed, field.compared), field.compared)
      end
    end
  end
  return table.concat(lines, "\n")
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  local url = args.redis or environment.get_variable("MOONSIEVE_REDIS_URL")
  if url then
    console.assert_usage(redis.parse_url(url), "%s", redis.INVALID_URL_MESSAGE)
    stores.set_default(redis.create_store(url))
  end
  local rollout = assert(sieve.load_policy(args.policy)) --[[@as moonsieve.Rollout]]
  console.assert_usage(
    require("moonsieve.rollout").is_rollout(rollout),
    "%s does not return a sieve.rollout",
    args.policy
  )
  local shared = rollout.state_path or (rollout.store or stores.get_default()).is_remote
  console.assert_usage(shared, "this rollout has no state file, so give the servers' Redis with --redis")
  if args.action ~= "status" then
    assert(rollout[args.action](rollout))
  end
  local status = assert(rollout:status())
  console.write_output(args.json and assert(json.encode(status)) or describe(status))
end

return command
