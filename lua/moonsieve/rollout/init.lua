--- Splits traffic between a baseline policy and a candidate, and reverts the candidate if it fails too often.
local alerts = require("moonsieve.telemetry.alerts")
local arguments = require("moonsieve.util.arguments")
local backend = require("moonsieve.telemetry.backend")
local digest = require("moonsieve.digest")
local errors = require("moonsieve.util.errors")
local isolation = require("moonsieve.context.isolation")
local rollout_settings = require("moonsieve.rollout.settings")
local rollout_state = require("moonsieve.rollout.state")
local rollout_statistics = require("moonsieve.rollout.statistics")
local safe_call = require("moonsieve.telemetry.safe_call")
local sequential_test = require("moonsieve.rollout.sequential_test")
local shadow = require("moonsieve.rollout.shadow")
local state_file = require("moonsieve.rollout.state_file")
local stores = require("moonsieve.store")
local system = require("moonsieve.system")
local tables = require("moonsieve.util.tables")
local telemetry = require("moonsieve.telemetry")
local transport = require("moonsieve.transport")

local rollouts = {}

local PUBLISH_SECONDS, SUSPENDED_ALERT_SECONDS = 1, 300
local RAISED = { outcome = "failed", seconds = 0, usage = { input_tokens = 0, output_tokens = 0 }, attempts = {} }
local NOT_THE_POLICYS_DOING = { cancelled = true, phase = true }

---@class moonsieve.Rollout
---@field name string
---@field baseline table
---@field candidate? table
---@field state_path? string
---@field arms table<string, moonsieve.Arm>
---@field package stages number[]
---@field package revert moonsieve.FailureThreshold
---@field package guard { threshold: number, min_samples: integer, share: number, parity: number }
---@field package shadow? { sample: number }
---@field package on_difference? function
---@field package statistics_path? string
---@field store? moonsieve.Store
---@field package state_replica moonsieve.RolloutStateReplica
---@field package can_save? boolean
local Rollout = {}
Rollout.__index = Rollout

local draws = 0

--- Whether a key is among `share` of all keys. A key that is in stays in as the share grows. No key draws lots.
---@param share number
---@param purpose string gives each use its own order of the keys
---@param key any
---@return boolean
local function within(share, purpose, key)
  if share <= 0 or share >= 1 then
    return share >= 1
  elseif key == nil then
    draws = draws + 1
    key = ("%d %d %.6f"):format(system.getpid(), draws, system.monotonic())
  end
  return tonumber(digest.of(purpose .. "\0" .. tostring(key)):sub(1, 8), 16) / 2 ^ 32 < share
end

---@param self moonsieve.Rollout
---@return moonsieve.Store
local function store_of(self)
  return self.store or stores.get_default()
end

---@param self moonsieve.Rollout
---@param state moonsieve.RolloutState
---@return integer stage
---@return string scope starts the keys of this stage's counts
local function stage_of(self, state)
  local candidate = self.arms.candidate and self.arms.candidate.fingerprint or ""
  local stage = math.min(state.stages[candidate] or 1, #self.stages)
  local baseline = self.arms.baseline.fingerprint
  return stage, ("rollout:%s:%d:%s:%s:%d:"):format(self.name, state.generation, baseline, candidate, stage)
end

--- The state, unless it is unknown or a revert could not be kept. Then the candidate gets no traffic.
---@param self moonsieve.Rollout
---@param store moonsieve.Store
---@return moonsieve.RolloutState?
local function usable_state(self, store)
  local state, err = self.state_replica:sync(store)
  if state and self.state_path and not store.is_remote and not self.can_save then
    self.can_save, err = state_file.check_writable(self.state_path)
    state = self.can_save and state or nil
  end
  if not state and backend.get_store():add("alert:suspended:" .. self.name, 1, SUSPENDED_ALERT_SECONDS) then
    local message = ("%s: the rollout is suspended, and the baseline serves: %s"):format(self.name, assert(err).message)
    alerts.raise_alert({ alert = "rollout_suspended", policy = self.name, message = message })
  end
  return state
end

--- What a run went by. Its results count under the same stage, whatever is decided meanwhile.
---@class moonsieve.RolloutContext
---@field rollout moonsieve.Rollout
---@field store moonsieve.Store
---@field state moonsieve.RolloutState
---@field scope string

---@param turn moonsieve.RolloutContext
local function save_figures(turn)
  local self = turn.rollout
  transport.sleep(PUBLISH_SECONDS)
  turn.store:delete(turn.scope .. "publishing")
  if turn.scope == select(2, stage_of(self, self.state_replica.state)) then
    rollout_statistics.save(
      self.statistics_path,
      turn.scope,
      rollout_statistics.read(turn.store, turn.scope, self.arms)
    )
  end
end

---@param turn moonsieve.RolloutContext
local function publish(turn)
  local hidden = package.loaded.ngx and turn.rollout.statistics_path and not turn.store.is_remote
  if hidden and turn.store:add(turn.scope .. "publishing", 1, 5 * PUBLISH_SECONDS) then
    transport.background(safe_call.call, "rollout", save_figures, turn)
  end
end

--- Records a decision, and alerts unless another worker or machine already has.
---@param turn moonsieve.RolloutContext
---@param decision table
---@param subject string
---@param alert table
local function decide(turn, decision, subject, alert)
  local self = turn.rollout
  local kept, err = self.state_replica:record_decision(turn.store, turn.state.generation, decision)
  if not kept then
    safe_call.report_error("rollout", err)
  end
  local current = self.state_replica.state.generation == turn.state.generation
  if current and turn.store:add(turn.scope .. "alerted:" .. subject, 1) ~= false then
    alert.policy, alert.message = self.name, self.name .. ": " .. alert.message
    alerts.raise_alert(alert)
  end
end

---@param turn moonsieve.RolloutContext
---@param arm moonsieve.Arm
---@param trace table
local function judge(turn, arm, trace)
  local self, store, scope = turn.rollout, turn.store, turn.scope
  if arm.name:find("^candidate") and not self.state_replica.state.reverted then
    local verdict = sequential_test.add_sample(store, scope .. "revert", self.revert, telemetry.is_failed_run(trace))
    if verdict then
      local threshold = self.revert.threshold
      local reason = ("%s candidate runs failed, above the threshold of %g%%"):format(verdict, threshold * 100)
      local alert = { alert = "rollout_reverted", threshold = threshold, message = "reverted: " .. reason }
      decide(turn, { reverted = { time = os.time(), reason = reason } }, "revert", alert)
    end
  end
  local parsed = rollout_statistics.is_first_reply_parsed(trace)
  if arm.json_arm and parsed ~= nil and not self.state_replica.state.guarded[arm.fingerprint] then
    local verdict = sequential_test.add_sample(store, scope .. "guard:" .. arm.name, self.guard, not parsed)
    if verdict then
      local message = "%s first replies of the %s did not parse, so %g%% of its traffic now asks for JSON"
      decide(turn, { guarded = { [arm.fingerprint] = true } }, arm.name, {
        alert = "format_guard",
        threshold = self.guard.threshold,
        message = message:format(verdict, arm.name, self.guard.share * 100),
      })
    end
  end
  rollout_statistics.add_run(store, scope, arm.name, trace)
  publish(turn)
end

---@param self moonsieve.Rollout
---@param state moonsieve.RolloutState
---@param stage integer
---@param key any
---@return moonsieve.Arm served
---@return moonsieve.Arm? other the arm that repeats the run
---@return ("shadow"|"parity")? pair
local function choose(self, state, stage, key)
  local arm, other = self.arms.baseline, not state.reverted and self.arms.candidate or nil
  if other and within(self.stages[stage], self.name, key) then
    arm, other = other, arm
  end
  if arm.json_arm and state.guarded[arm.fingerprint] and within(self.guard.share, self.name .. "\0guard", key) then
    return arm.json_arm, within(self.guard.parity, "") and arm or nil, "parity"
  end
  return arm, self.shadow and within(self.shadow.sample, "") and other or nil, "shadow"
end

---@param arm moonsieve.Arm
---@param input any
---@param options table
---@return any value
---@return table trace or error
local function run_arm(arm, input, options)
  return arm.policy:run(input, tables.merge(options, { arm = arm.name }))
end

--- Whether a run tells anything about its arm. If an input that no arm can use did, any caller could force a revert.
---@param self moonsieve.Rollout
---@param trace table
---@param input any
---@param options table
---@return boolean
local function says_something(self, trace, input, options)
  if NOT_THE_POLICYS_DOING[trace.error and trace.error.kind] then
    return false
  end
  return trace.attempts[1] ~= nil
    or trace.arm ~= "baseline" and self.baseline:render(input, { ctx = options.ctx }) ~= nil
end

--- As `policy:run`. `options.key` keeps a user on one arm, and `trace.arm` says which arm served.
---@param input any
---@param options? table
---@return any value
---@return table trace or error
function Rollout:run(input, options)
  arguments.check_type("rollout:run: input", input, "string|table|number|boolean")
  arguments.check_type("rollout:run: options", options, "table|nil")
  options = options or {}
  local store = store_of(self)
  local rehearsal = options.shadow or (options.parent and options.parent.shadow) or isolation.are_rollouts_disabled()
  local state = not rehearsal and transport.can_wait() and usable_state(self, store)
  if not state then
    return run_arm(self.arms.baseline, input, options)
  end
  local stage, scope = stage_of(self, state)
  local turn = { rollout = self, store = store, state = state, scope = scope }
  local arm, other, pair = choose(self, state, stage, options.key)
  local returned, value, outcome = pcall(run_arm, arm, input, options)
  if not returned then
    safe_call.call("rollout", judge, turn, arm, RAISED)
    error(value, 0)
  end
  local trace = value == nil and outcome.trace or outcome
  if says_something(self, trace, input, options) then
    safe_call.call("rollout", judge, turn, arm, trace)
    if other then
      safe_call.call("shadow", shadow.start_comparison, {
        rollout = self.name,
        pair = pair,
        store = store,
        scope = scope,
        served_arm = arm,
        other_arm = other,
        input = input,
        options = options,
        value = value,
        error = trace.error,
        on_difference = self.on_difference,
        on_counted = function()
          publish(turn)
        end,
      })
    end
  end
  return value, outcome
end

--- As `policy:run_all`.
---@param inputs any[]|fun(): any
---@param options? table
---@return table[]? results
---@return table summary
function Rollout:run_all(inputs, options)
  return self.baseline.run_all(self, inputs, options)
end

--- Returns the rollout's state, with the statistics of the current stage.
---@return table? status
---@return moonsieve.Error?
function Rollout:status()
  local store = store_of(self)
  local state, err = self.state_replica:sync(store)
  if not state then
    return nil, err
  end
  local stage, scope = stage_of(self, state)
  local status = rollout_statistics.read(store, scope, self.arms) --[[@as table]]
  status = not next(status.arms) and rollout_statistics.load(self.statistics_path, scope) or status
  status.name, status.reverted, status.guarded = self.name, state.reverted, {}
  if self.candidate then
    status.stage, status.stages, status.share = stage, self.stages, state.reverted and 0 or self.stages[stage]
  end
  for name, arm in pairs(self.arms) do
    status.guarded[name] = arm.json_arm and state.guarded[arm.fingerprint] and self.guard.share or nil
  end
  return status
end

--- Moves to the next stage.
---@return true?
---@return moonsieve.Error? err of kind "refused" when there is none to move to
function Rollout:advance()
  local store = store_of(self)
  local state, err = self.state_replica:sync(store)
  if not state then
    return nil, err
  end
  local stage = stage_of(self, state)
  local obstacle = not self.candidate and "has no candidate"
    or state.reverted and ("was reverted (%s); reset it first"):format(state.reverted.reason)
    or stage == #self.stages and "is at its last stage"
  if obstacle then
    return nil, errors.new("refused", ("the rollout %s %s"):format(self.name, obstacle))
  end
  return self.state_replica:record_decision(
    store,
    state.generation,
    { stages = { [self.arms.candidate.fingerprint] = stage + 1 } }
  )
end

--- Clears a revert, the format guard and the statistics, and returns to the first stage.
---@return true?
---@return moonsieve.Error?
function Rollout:reset()
  return self.state_replica:reset(store_of(self))
end

--- Creates a rollout, and raises if `options` is invalid. This is `sieve.rollout`.
---@param options table
---@return moonsieve.Rollout
function rollouts.new(options)
  arguments.check_type("sieve.rollout: options", options, "table")
  arguments.check_options("sieve.rollout", options, rollout_settings.OPTIONS)
  for group, known in pairs(rollout_settings.NESTED_OPTIONS) do
    arguments.check_options(
      "sieve.rollout: " .. group,
      type(options[group]) == "table" and options[group] or nil,
      known
    )
  end
  local rollout = rollout_settings.resolve_options(options)
  rollout.state_replica = rollout_state.create_replica("rollout:" .. rollout.name, rollout.state_path)
  return setmetatable(rollout, Rollout)
end

--- Returns whether `value` is a rollout.
---@param value any
---@return boolean
function rollouts.is_rollout(value)
  return getmetatable(value) == Rollout
end

return rollouts
