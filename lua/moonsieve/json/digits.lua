--- Keeps the source digits of numbers that Lua code sees as doubles.
---
--- The exact form of a value has a boxed number wherever the double would encode with other digits, as `keep_digits`
--- gives it. `link` records those boxes beside the tables that hold the doubles, and `restore` puts back each box whose
--- double is unchanged.
local core = require("moonsieve.core")
local json = require("moonsieve.json")
local tables = require("moonsieve.util.tables")

local digits = {}

local boxes_by_table = json._boxes_by_table
local NO_BOXES = {}
-- No JSON value is deeper, so a deeper table is left for the encoder to refuse.
local MAX_DEPTH = 2048
-- A computed integer below this can equal one of the source's doubles by coincidence.
local MIN_DISTINCTIVE_INTEGER = 1e12

local has_links = false

---@param number number|userdata
---@return number
local function to_double(number)
  return type(number) == "number" and number or tonumber(tostring(number)) --[[@as number]]
end

--- Returns whether `exact` is a number, boxed or not, that rounds to the double `value`.
---@param exact any
---@param value any
---@return boolean
function digits.rounds_to(exact, value)
  return type(value) == "number" and json.is_number(exact) and to_double(exact) == value
end

---@param value table
---@param exact table
local function link_table(value, exact)
  -- Copies of a table share its boxes, so they are replaced and never changed.
  local earlier, boxes = boxes_by_table[value] or NO_BOXES, nil
  for key, exact_member in pairs(exact) do
    local member = value[key]
    if type(member) == "table" and type(exact_member) == "table" then
      link_table(member, exact_member)
    elseif (earlier[key] or type(exact_member) == "userdata") and digits.rounds_to(exact_member, member) then
      boxes = boxes or tables.merge(earlier)
      boxes[key] = type(exact_member) == "userdata" and exact_member or nil
    end
  end
  boxes_by_table[value] = boxes or earlier
end

--- Records the digits of `exact` for the equal doubles at the same paths in `value`. `json.copy` keeps the link.
---@generic T
---@param value T
---@param exact any
---@return T value
function digits.link(value, exact)
  if type(value) == "table" and type(exact) == "table" and not rawequal(value, exact) then
    has_links = true
    link_table(value, exact)
  end
  return value
end

---@param index table<number, number|userdata|false> the source number of each double; false if there are several
---@param exact any
---@param visited table<table, true>
local function index_numbers(index, exact, visited)
  if type(exact) == "table" and not visited[exact] then
    visited[exact] = true
    for _, member in pairs(exact) do
      index_numbers(index, member, visited)
    end
  elseif json.is_number(exact) then
    local double = to_double(exact)
    if double % 1 > 0 or math.abs(double) >= MIN_DISTINCTIVE_INTEGER then
      index[double] = (index[double] == nil or index[double] == exact) and exact
    end
  end
end

---@param value any
---@param exact any the source value at this position
---@param state { index: table<number, number|userdata|false>, restored: table<table, table>, skips_equal?: boolean }
---@param depth integer
---@return any
local function restore_value(value, exact, state, depth)
  if type(value) == "number" then
    local source = digits.rounds_to(exact, value) and exact or state.index[value] or value
    return state.skips_equal and type(source) ~= "number" and core.compare(source, value) == 0 and value or source
  elseif type(value) ~= "table" or state.restored[value] or depth > MAX_DEPTH then
    return state.restored[value] or value
  end
  state.restored[value] = value
  local sources, copy = boxes_by_table[value] or type(exact) == "table" and exact or NO_BOXES, nil
  for key, member in pairs(value) do
    local restored = restore_value(member, sources[key], state, depth + 1)
    if type(restored) ~= "number" and not rawequal(restored, member) then
      copy = copy or setmetatable(tables.merge(value), getmetatable(value))
      copy[key] = restored
    end
  end
  state.restored[value] = copy or value
  return copy or value
end

--- Returns the exact form of `value`, which is `value` itself if no digits differ. `value` is not changed.
---
--- `sources` are the exact values that `value` was computed from. A number outside any linked table takes its digits
--- from the same path in the first of them, or else from their only number that rounds to it.
---@param value any
---@param sources? any[]
---@return any exact
function digits.restore(value, sources)
  if value == nil or not (sources or (has_links and type(value) == "table")) then
    return value
  end
  local index = {}
  index_numbers(index, sources, {})
  return restore_value(value, sources and sources[1], { index = index, restored = {} }, 0)
end

--- As `restore`, but only for the numbers that their doubles do not equal: 19.90 stays a double. This form goes into
--- prompts, so that a prompt does not depend on how an equal number was written.
---@param value any
---@return any
function digits.restore_unequal(value)
  if not (has_links and type(value) == "table") then
    return value
  end
  return restore_value(value, nil, { index = NO_BOXES, restored = {}, skips_equal = true }, 0)
end

--- Unboxes each number that its double equals, such as 19.90.
---@param exact any changed in place
---@return any exact
function digits.unbox_equal_numbers(exact)
  if type(exact) == "table" then
    for key, member in pairs(exact) do
      exact[key] = digits.unbox_equal_numbers(member)
    end
  elseif type(exact) == "userdata" and json.is_number(exact) then
    local rounded = core.decode(tostring(exact))
    return core.compare(exact, rounded) == 0 and rounded or exact
  end
  return exact
end

--- As `json.decode`, with the result linked to each number of `text` that its double does not equal.
---@param text string
---@param options { ordered?: boolean, limits?: moonsieve.Limits }
---@return any value
---@return moonsieve.Error? err
---@return any exact `value` with those numbers boxed
function digits.decode(text, options)
  local exact, err, has_boxed_number = core.decode(text, options.ordered, options.limits, false, true)
  if not has_boxed_number then
    return exact, err, exact
  end
  exact = digits.unbox_equal_numbers(exact)
  return digits.link(core.decode(text, options.ordered, options.limits), exact), nil, exact
end

--- As `json.decode` with `ordered`, and with each number boxed that its double does not equal.
---@param text string
---@return any exact
---@return moonsieve.Error? err
function digits.decode_exact(text)
  local exact, err, has_boxed_number = core.decode(text, true, nil, false, true)
  return has_boxed_number and digits.unbox_equal_numbers(exact) or exact, err
end

return digits
