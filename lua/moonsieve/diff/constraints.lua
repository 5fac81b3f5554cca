--- Finds the bounds, patterns and formats of a new case that an old case does not imply.
local json = require("moonsieve.json")
local schemas = require("moonsieve.schema")

local constraints = {}

---@alias moonsieve.ChangeReporter fun(keyword: string, message: string, certain: boolean)

--- Asks the validator, whose arithmetic is exact for decimals and for integers of any size.
---@param keyword string
---@param bound any
---@param value any
---@return boolean
local function meets(keyword, bound, value)
  if keyword ~= "multipleOf" and type(bound) == "number" and type(value) == "number" then
    return (keyword:find("inimum") and value > bound or keyword:find("aximum") and value < bound)
      or (value == bound and not keyword:find("exclusive"))
  end
  return assert(schemas.new({ [keyword] = bound })):validate(value) == true
end

---@param keyword string
---@param before any
---@param after any
---@return string
local function change(keyword, before, after)
  return before and ("%s went from %s to %s"):format(keyword, json.encode(before), json.encode(after))
    or ("%s %s is new"):format(keyword, json.encode(after))
end

---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param closed string the inclusive keyword of one side
---@param open string the exclusive one
---@param sign integer 1 for the lower side
---@param report moonsieve.ChangeReporter
local function compare_side(old, new, closed, open, sign, report)
  local reached = { old[closed] }
  for _, keyword in ipairs(old.kind == "integer" and { closed, open } or {}) do
    local bound = old[keyword]
    if type(bound) == "number" and math.abs(bound) < 2 ^ 52 then
      reached[#reached + 1] = sign * (keyword == open and math.floor(sign * bound) + 1 or math.ceil(sign * bound))
    end
  end
  for _, keyword in ipairs({ closed, open }) do
    local kept = not new[keyword] or (old[open] and meets(closed, new[keyword], old[open]))
    for _, value in ipairs(reached) do
      kept = kept or meets(keyword, new[keyword], value)
    end
    if not kept then
      report(keyword, change(keyword, old[keyword], new[keyword]), #old.divisors == 0)
    end
  end
end

---@param old moonsieve.Shape
---@param divisor any
---@return boolean
local function always_multiple(old, divisor)
  local holds = old.kind == "integer" and meets("multipleOf", divisor, 1)
  for _, step in ipairs(old.divisors) do
    holds = holds or meets("multipleOf", divisor, step)
  end
  return holds
end

---@param least number
---@param most number
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param unit string the end of the keywords' names
---@param report moonsieve.ChangeReporter
local function compare_counts(least, most, old, new, unit, report)
  local certain = not old.patterns or #old.patterns + #old.formats == 0
  if (new["min" .. unit] or 0) > math.max(least, old["min" .. unit] or 0) then
    report("min" .. unit, change("min" .. unit, old["min" .. unit], new["min" .. unit]), certain)
  end
  if (new["max" .. unit] or math.huge) < math.min(most, old["max" .. unit] or math.huge) then
    report("max" .. unit, change("max" .. unit, old["max" .. unit], new["max" .. unit]), certain)
  end
end

---@param list string[]
---@param wanted string
---@return boolean
local function holds(list, wanted)
  for _, each in ipairs(list) do
    if each == wanted then
      return true
    end
  end
  return false
end

--- Reports the numeric constraints of `new` that `old` does not imply.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param report moonsieve.ChangeReporter
function constraints.compare_numbers(old, new, report)
  if new.kind == "integer" and not always_multiple(old, 1) then
    report("type", "must now be an integer", true)
  end
  compare_side(old, new, "minimum", "exclusiveMinimum", 1, report)
  compare_side(old, new, "maximum", "exclusiveMaximum", -1, report)
  for _, divisor in ipairs(new.divisors) do
    if not always_multiple(old, divisor) then
      report("multipleOf", change("multipleOf", old.divisors[1], divisor), true)
    end
  end
end

--- Reports the lengths, patterns and formats of `new` that `old` does not imply.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param report moonsieve.ChangeReporter
---@param formats { are_asserted: boolean, are_equivalent: boolean }
function constraints.compare_strings(old, new, report, formats)
  compare_counts(0, math.huge, old, new, "Length", report)
  for _, pattern in ipairs(new.patterns) do
    if not holds(old.patterns, pattern) then
      report("pattern", change("pattern", old.patterns[1], pattern), false)
    end
  end
  for _, format in ipairs(formats.are_asserted and new.formats or {}) do
    if not (formats.are_equivalent and holds(old.formats, format)) then
      report("format", change("format", old.formats[1] ~= format and old.formats[1] or nil, format), false)
    end
  end
end

--- Reports the item counts and uniqueness of `new` that `old` does not imply.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param report moonsieve.ChangeReporter
function constraints.compare_arrays(old, new, report)
  local most = math.min(old.items.kind == "never" and #old.prefix or math.huge, old.maxItems or math.huge)
  compare_counts(0, most, old, new, "Items", report)
  if new.uniqueItems and not old.uniqueItems and most > 1 then
    report("uniqueItems", "items must now be unique", true)
  end
end

--- Reports the property counts of `new` that `old` does not imply.
---@param old moonsieve.Shape
---@param new moonsieve.Shape
---@param report moonsieve.ChangeReporter
function constraints.compare_objects(old, new, report)
  local required = 0
  for _, field in ipairs(old.fields) do
    required = required + (field.required and 1 or 0)
  end
  local closed = old.additional.kind == "never" and #old.pattern_properties == 0
  compare_counts(required, closed and #old.fields or math.huge, old, new, "Properties", report)
end

---@type table<string, fun(old: moonsieve.Shape, new: moonsieve.Shape, report: function, formats: table)>
constraints.COMPARE_BY_TYPE = {
  number = constraints.compare_numbers,
  string = constraints.compare_strings,
  array = constraints.compare_arrays,
  object = constraints.compare_objects,
}

return constraints
