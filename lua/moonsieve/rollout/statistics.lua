--- Counts the outcomes of each arm of a rollout in the current stage, and the agreement between arms.
local json = require("moonsieve.json")
local state_file = require("moonsieve.rollout.state_file")
local telemetry = require("moonsieve.telemetry")

local rollout_statistics = {}

local VERSION = 1
local OUTCOMES = { "valid", "repaired", "reasked", "absent", "failed" }
local SUMS = { "unparsed", "seconds", "tokens", "cost" }
local RESULTS = { "agreed", "differed", "failed", "skipped" }
local NO_FAULT_OF_THE_FORMAT = { absent = true, refused = true }
local MAX_FIELDS = 200

---@param store moonsieve.Store
---@param key string
---@return number
local function number_at(store, key)
  return tonumber((store:get(key))) or 0
end

--- Returns whether the first reply in `trace` gave a value under the schema, or nil if there was no reply.
---@param trace table
---@return boolean?
function rollout_statistics.is_first_reply_parsed(trace)
  for _, attempt in ipairs(trace.attempts) do
    if attempt.step == 1 and attempt.parsed ~= nil then
      return attempt.parsed or NO_FAULT_OF_THE_FORMAT[attempt.error and attempt.error.kind] or false
    end
  end
end

--- Adds the outcome, time, tokens and cost of `trace` to the counters of `arm`.
---@param store moonsieve.Store
---@param scope string
---@param arm string
---@param trace table
function rollout_statistics.add_run(store, scope, arm, trace)
  local prefix = scope .. arm .. ":"
  store:incr(prefix .. (telemetry.is_failed_run(trace) and "failed" or trace.outcome), 1)
  store:incr(prefix .. "seconds", trace.seconds)
  store:incr(prefix .. "tokens", trace.usage.input_tokens + trace.usage.output_tokens)
  if trace.cost then
    store:incr(prefix .. "cost", trace.cost)
  end
  if rollout_statistics.is_first_reply_parsed(trace) == false then
    store:incr(prefix .. "unparsed", 1)
  end
end

--- Adds the `result` and the field `agreement` of one comparison to the counters of `pair`.
---@param store moonsieve.Store
---@param scope string
---@param pair "shadow"|"parity"
---@param result string one of RESULTS
---@param agreement table<string, boolean> by field
function rollout_statistics.add_comparison(store, scope, pair, result, agreement)
  local prefix = scope .. pair .. ":"
  store:incr(prefix .. result, 1)
  for field, agreed in pairs(agreement) do
    -- A store cannot list its keys, so the first to count a field numbers it.
    if store:incr(prefix .. "compared:" .. field, 1) == 1 then
      store:set(prefix .. "field:" .. (store:incr(prefix .. "fields", 1) or 0), field)
    end
    if not agreed then
      store:incr(prefix .. "differed:" .. field, 1)
    end
  end
end

---@param store moonsieve.Store
---@param prefix string
---@param into table<string, any>
---@param names string[]
---@return number sum
local function read_into(store, prefix, into, names)
  local sum = 0
  for _, name in ipairs(names) do
    into[name] = number_at(store, prefix .. name)
    sum = sum + into[name]
  end
  return sum
end

---@param store moonsieve.Store
---@param prefix string
---@return table?
local function read_comparisons(store, prefix)
  local pair = { fields = {} }
  if read_into(store, prefix, pair, RESULTS) == 0 then
    return nil
  end
  for index = 1, math.min(number_at(store, prefix .. "fields"), MAX_FIELDS) do
    local field = store:get(prefix .. "field:" .. index)
    if field then
      local compared = number_at(store, prefix .. "compared:" .. field)
      pair.fields[field] = { compared = compared, agreed = compared - number_at(store, prefix .. "differed:" .. field) }
    end
  end
  return pair
end

---@class moonsieve.RolloutStatistics
---@field time integer when they were read from the store
---@field arms table<string, table<string, number>> the arms that have run
---@field shadow? table
---@field parity? table

--- Reads the statistics of the stage `scope` from `store`.
---@param store moonsieve.Store
---@param scope string
---@param arms table<string, any> by name
---@return moonsieve.RolloutStatistics
function rollout_statistics.read(store, scope, arms)
  local found = { time = os.time(), arms = {} }
  for name in pairs(arms) do
    local arm = {}
    arm.runs = read_into(store, scope .. name .. ":", arm, OUTCOMES)
    if arm.runs > 0 then
      read_into(store, scope .. name .. ":", arm, SUMS)
      found.arms[name] = arm
    end
  end
  found.shadow = read_comparisons(store, scope .. "shadow:")
  found.parity = read_comparisons(store, scope .. "parity:")
  return found
end

--- Writes a snapshot for `moonsieve rollout status`, which cannot read nginx's dictionary.
---@param path string
---@param scope string
---@param snapshot moonsieve.RolloutStatistics
function rollout_statistics.save(path, scope, snapshot)
  state_file.write(path, assert(json.encode({ version = VERSION, scope = scope, figures = snapshot })) .. "\n")
end

--- Reads the snapshot that `save` wrote.
---@param path string?
---@param scope string
---@return moonsieve.RolloutStatistics? figures nil unless the copy is of this stage and this version
function rollout_statistics.load(path, scope)
  local saved = json.decode(state_file.read(path) or "{}")
  return type(saved) == "table" and saved.version == VERSION and saved.scope == scope and saved.figures or nil
end

return rollout_statistics
