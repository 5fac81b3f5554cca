--- Compares the subschemas of two bundles structurally, ignoring annotations and following references.
local alternatives = require("moonsieve.schema.shape.alternatives")
local json = require("moonsieve.json")
local keywords = require("moonsieve.schema.keywords")

local equivalence = {}

---@param keyword string
---@return boolean
local function asserts(keyword)
  return keyword == "$ref"
    or (keyword ~= "$defs" and (keywords.CONSTRAINED_TYPE[keyword] or keywords.SUBSCHEMA_CONTAINER[keyword]) ~= nil)
end

--- Returns a function that tells whether a subschema of `old_bundle` is equivalent to one of `new_bundle`.
---@param old_bundle table|boolean
---@param new_bundle table|boolean
---@param formats_agree boolean whether a `format` means the same in both
---@return fun(old: table|boolean, new: table|boolean): boolean
function equivalence.create_comparator(old_bundle, new_bundle, formats_agree)
  local alike, unlike, assumed = {}, {}, {}
  local same

  local function same_keyword(old, new, keyword)
    if old[keyword] == nil or new[keyword] == nil or keyword == "$dynamicRef" then
      return false
    elseif keyword == "$ref" then
      local before, after =
        alternatives.resolve_reference(old_bundle, old[keyword]),
        alternatives.resolve_reference(new_bundle, new[keyword])
      if before and after then
        return same(before.schema, after.schema)
      end
      return old[keyword] == new[keyword]
    elseif not keywords.SUBSCHEMA_CONTAINER[keyword] then
      return json.equal(old[keyword], new[keyword]) and (keyword ~= "format" or formats_agree)
    end
    local entries = keywords.get_subschemas(old, keyword)
    for _, entry in ipairs(entries) do
      local other = new[keyword]
      if entry.key then
        other = other[entry.key]
      end
      if other == nil or not same(entry.schema, other) then
        return false
      end
    end
    return #entries == #keywords.get_subschemas(new, keyword)
  end

  function same(old, new)
    if type(old) == "boolean" or type(new) == "boolean" then
      return old == new
    elseif alike[old] == new or (assumed[old] or {})[new] then
      return true
    elseif unlike[old] == new then
      return false
    end
    assumed[old] = assumed[old] or {}
    assumed[old][new] = true
    for _, side in ipairs({ old, new }) do
      for keyword in pairs(side) do
        if asserts(keyword) and (side == old or old[keyword] == nil) and not same_keyword(old, new, keyword) then
          unlike[old] = new
          return false
        end
      end
    end
    return true
  end

  -- A pair met again inside itself is assumed alike, which is known to be so only once the whole comparison holds.
  return function(old, new)
    assumed = {}
    local holds = same(old, new)
    for left, rights in pairs(holds and assumed or {}) do
      alike[left] = next(rights)
    end
    return holds
  end
end

return equivalence
