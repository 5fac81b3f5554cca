--- Schedules the tool calls of one reply: each call id once, with bounded concurrency.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")
local transport = require("moonsieve.transport")

local tool_queue = {}

local MAX_CONCURRENT_CALLS = 16
-- Handlers that never wait would otherwise keep the event loop from reporting a client's disconnect.
local YIELD_INTERVAL_SECONDS = 0.002

---@class moonsieve.ToolCall
---@field id? string
---@field name string
---@field arguments string

---@param left moonsieve.ToolCall
---@param right moonsieve.ToolCall
---@return boolean
local function is_same_call(left, right)
  if left.name ~= right.name or left.arguments == right.arguments then
    return left.name == right.name
  end
  local arguments = json.decode(left.arguments)
  return arguments ~= nil and json.equal(arguments, json.decode(right.arguments) or json.null)
end

--- Finds the calls that repeat an earlier call's id. A missing or empty id repeats nothing.
---@param calls moonsieve.ToolCall[]
---@return table<integer, integer> duplicates by index, the index of the earlier call with the same name and arguments
---@return table<integer, true> conflicts by index, the calls that differ from the earlier one
function tool_queue.find_repeated_ids(calls)
  local index_by_id, duplicates, conflicts = {}, {}, {}
  for index, call in ipairs(calls) do
    local first = index_by_id[call.id]
    if first and is_same_call(calls[first], call) then
      duplicates[index] = first
    elseif first then
      conflicts[index] = true
    elseif call.id ~= nil and call.id ~= "" then
      index_by_id[call.id] = index
    end
  end
  return duplicates, conflicts
end

--- Returns why no further handler may start, if the task was cancelled or `deadline` has passed.
---@param deadline? number a value of `transport.now()`
---@return moonsieve.Error?
function tool_queue.get_stop_error(deadline)
  if deadline and transport.now() >= deadline then
    return errors.new("budget", "the deadline passed before the tool's handler started", { limit = "seconds" })
  end
  return transport.get_cancellation()
end

--- Calls `dispatch(index)` for each of `indexes`, started in order, and returns when all have finished.
---@param indexes integer[]
---@param dispatch fun(index: integer)
function tool_queue.run_concurrently(indexes, dispatch)
  local tasks, active_count, yielded_at = {}, 0, transport.now()
  local slot_released = transport.signal()
  local function run_task(index)
    active_count = active_count + 1
    local ok, err = pcall(dispatch, index)
    active_count = active_count - 1
    slot_released:notify()
    if not ok then
      error(err, 0)
    end
  end
  for position, index in ipairs(indexes) do
    -- A wait fails only after a cancellation, and then `dispatch` starts no handler.
    while active_count >= MAX_CONCURRENT_CALLS do
      if not slot_released:wait() then
        break
      end
    end
    if transport.now() - yielded_at >= YIELD_INTERVAL_SECONDS then
      transport.sleep(0)
      yielded_at = transport.now()
    end
    if position < #indexes then
      tasks[position] = transport.spawn(run_task, index)
    else
      run_task(index)
    end
  end
  for _, task in ipairs(tasks) do
    task:wait()
  end
end

--- Appends a reply and its tool messages to `history`. Providers refuse a repeated id, so a duplicate call is left
--- out and a conflicting one gets a new id.
---@param history moonsieve.Message[]
---@param reply { message: moonsieve.Message, tool_calls: moonsieve.ToolCall[] }
---@param outcomes { message: table }[] from `tools:dispatch_all`
function tool_queue.append_history(history, reply, outcomes)
  local duplicates, conflicts = tool_queue.find_repeated_ids(reply.tool_calls)
  local message, calls, used_ids = reply.message, {}, {}
  if next(duplicates) or next(conflicts) then
    message = { role = "assistant", content = message.content, tool_calls = calls }
  end
  table.insert(history, message)
  for _, call in ipairs(reply.tool_calls) do
    used_ids[call.id] = true
  end
  for index, call in ipairs(reply.tool_calls) do
    local id = call.id --[[@as string]]
    while conflicts[index] and used_ids[id] do
      id = id .. "_" .. index
    end
    used_ids[id] = true
    if not duplicates[index] then
      table.insert(calls, tables.merge(call, { id = id }))
      table.insert(history, (tables.merge(outcomes[index].message, { id = id })))
    end
  end
end

return tool_queue
