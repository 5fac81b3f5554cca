--- Replicates a rollout's state. The store, a file and this process each hold a copy, and every read merges them and
--- updates those that are behind. A merge never undoes a decision, so writers need no lock, and a store that restarts
--- empty loses nothing.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local state_file = require("moonsieve.rollout.state_file")

local rollout_state = {}

local VERSION = 1

---@class moonsieve.RolloutState
---@field version integer
---@field generation integer raised by each reset; a later one replaces an earlier one whole
---@field stages table<string, integer> by the candidate's fingerprint
---@field guarded table<string, true> fingerprints of the policies whose compact format fails too often
---@field reverted? { time: integer, reason: string }

local STATE_SCHEMA = [[{
  "type": "object",
  "required": ["version", "generation", "stages", "guarded"],
  "properties": {
    "generation": { "type": "integer" },
    "stages": { "type": "object", "additionalProperties": { "type": "integer", "minimum": 1 } },
    "guarded": { "type": "object" },
    "reverted": {
      "type": "object",
      "required": ["time", "reason"],
      "properties": { "time": { "type": "integer" }, "reason": { "type": "string" } }
    }
  }
}]]
local state_schema

---@param generation integer
---@return moonsieve.RolloutState
local function fresh(generation)
  return { version = VERSION, generation = generation, stages = {}, guarded = {} }
end

---@param left moonsieve.RolloutState
---@param right moonsieve.RolloutState
---@return moonsieve.RolloutState
local function merge(left, right)
  if left.generation ~= right.generation then
    return left.generation > right.generation and left or right
  end
  local merged = fresh(left.generation)
  for _, state in ipairs({ left, right }) do
    for fingerprint, stage in pairs(state.stages) do
      merged.stages[fingerprint] = math.max(stage, merged.stages[fingerprint] or 1)
    end
    for fingerprint in pairs(state.guarded) do
      merged.guarded[fingerprint] = true
    end
    -- Every host must pick the same revert, or they would keep overwriting one another.
    local kept, other = merged.reverted, state.reverted
    if other and (not kept or other.time .. other.reason < kept.time .. kept.reason) then
      merged.reverted = other
    end
  end
  return merged
end

---@param text string
---@param place string
---@return moonsieve.RolloutState?
---@return moonsieve.Error?
local function decode(text, place)
  local state = json.decode(text)
  if type(state) == "table" and type(state.version) == "number" and state.version > VERSION then
    local message = "%s holds rollout state of version %s, and this moonsieve reads version %d"
    return nil, errors.new("file", message:format(place, state.version, VERSION))
  end
  state_schema = state_schema or assert(require("moonsieve.schema").new(STATE_SCHEMA))
  if not state_schema:check(text) then
    local message = place .. " holds damaged rollout state; `moonsieve rollout reset` replaces it"
    return nil, errors.new("file", message, { is_damaged = true })
  end
  return state
end

---@class moonsieve.RolloutStateReplica
---@field key string
---@field path? string
---@field state moonsieve.RolloutState the latest that this process knows
---@field private text? string `state` as it is stored; nil until something is decided
---@field private unsaved? string a text that the file would not take
local Replica = {}
Replica.__index = Replica

---@param state moonsieve.RolloutState
function Replica:adopt(state)
  self.state = merge(self.state, state)
  self.text = assert(json.encode(self.state)) .. "\n"
end

---@param text string?
---@param place string
---@return moonsieve.Error?
function Replica:absorb(text, place)
  if text and text ~= self.text then
    local state, err = decode(text, place)
    if not state then
      return err
    end
    self:adopt(state)
  end
end

--- Merges and updates all copies. Without a returned state, it is unknown whether the candidate was reverted.
---@param store moonsieve.Store
---@param replace_damaged? boolean
---@return moonsieve.RolloutState?
---@return moonsieve.Error? err beside a state: the file could not be written
function Replica:sync(store, replace_damaged)
  local stored, store_err = store:get(self.key)
  local filed, err = state_file.read(self.path)
  err = err or self:absorb(filed, self.path)
  if not err or (err.is_damaged and replace_damaged) then
    err = self:absorb(stored and tostring(stored), "the store")
  end
  if err and not (err.is_damaged and replace_damaged) then
    return nil, err
  end
  local file_err
  if self.path and self.text and filed ~= self.text and self.unsaved ~= self.text then
    file_err = select(2, state_file.write(self.path, self.text, true))
    self.unsaved = file_err and store.is_remote and self.text or nil
  end
  if not store_err and self.text and stored ~= self.text then
    store_err = select(2, store:set(self.key, self.text))
  end
  if store_err then
    return nil, errors.is_error(store_err) and store_err or errors.new("store", tostring(store_err))
  end
  return self.state, file_err
end

--- Merges `decision` into the state. A decision about an earlier `generation` has no effect.
---@param store moonsieve.Store
---@param generation integer
---@param decision { stages?: table, guarded?: table, reverted?: table }
---@param replace_damaged? boolean
---@return true?
---@return moonsieve.Error?
function Replica:record_decision(store, generation, decision, replace_damaged)
  local state = fresh(generation)
  for field, value in pairs(decision) do
    state[field] = value
  end
  self:adopt(state)
  local synced, err = self:sync(store, replace_damaged)
  if not synced or (err and not store.is_remote) then
    return nil, err
  end
  return true
end

--- Starts a new generation, and replaces damaged copies.
---@param store moonsieve.Store
---@return true?
---@return moonsieve.Error?
function Replica:reset(store)
  local state, err = self:sync(store, true)
  if not state then
    return nil, err
  end
  -- The clock puts this reset after those that only other machines remember.
  return self:record_decision(store, math.max(state.generation + 1, os.time()), {}, true)
end

--- Creates this process's replica of the state under the store's `key` and in the file `path`.
---@param key string
---@param path string?
---@return moonsieve.RolloutStateReplica
function rollout_state.create_replica(key, path)
  return setmetatable({ key = key, path = path, state = fresh(0) }, Replica)
end

return rollout_state
