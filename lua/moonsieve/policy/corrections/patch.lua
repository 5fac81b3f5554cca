--- Implements the `patch` correction, which keeps an object's valid fields and requests only the others.
local digits = require("moonsieve.json.digits")
local feedback = require("moonsieve.policy.corrections.feedback")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local schema_derive = require("moonsieve.schema.derive")
local tables = require("moonsieve.util.tables")

local patch = {}

-- Without keys, a faulty field may have moved its neighbours, so nothing in the reply is safe to keep.
local KEYED = { json = true, toon = true, pairs = true }
local CACHED_NARROWINGS = 64

local narrowings = setmetatable({}, { __mode = "k" })
local lenient = setmetatable({}, { __mode = "k" })

---@param root any
---@param definitions any its `$defs`
---@return table? object the part that declares the fields
local function object_of(root, definitions)
  local name = type(root) == "table" and not root.properties and json_pointer.get_definition_name(root["$ref"] or "#")
  local object = name and definitions[name] or root
  return type(object) == "table" and object.properties and object or nil
end

--- The object's schema with only some of its fields.
---@param schema moonsieve.Schema
---@param failed table<string, boolean>
---@param others boolean whether the rest may be there too, holding anything
---@param open? boolean whether undeclared ones may
---@return moonsieve.Schema?
local function narrow(schema, failed, others, open)
  local narrowed = schema_derive.derive_schema(schema, function(root, definitions)
    local object = object_of(root, definitions) --[[@as table]]
    local properties, required = json.object({}, {}), json.array({})
    for _, name in ipairs(json.keys(object.properties)) do
      if failed[name] then
        json.set(properties, name, object.properties[name])
      elseif others then
        json.set(properties, name, {})
      end
    end
    for _, name in ipairs(object.required or {}) do
      required[#required + 1] = failed[name] and name or nil
    end
    return { type = "object", properties = properties, required = required, additionalProperties = open or false }
  end)
  return narrowed
end

--- A model that repeats the kept fields costs no further attempt, so a reply is read more leniently than it is asked.
---@param schema moonsieve.Schema
---@param names string[] the failed fields, in schema order
---@param failed table<string, boolean> the same
---@return { asked: moonsieve.Schema?, read: moonsieve.Schema? }
local function schemas_for(schema, names, failed)
  local cache, key = narrowings[schema], assert(json.encode(names))
  if not cache or cache.size == CACHED_NARROWINGS then
    cache = { size = 0, by_fields = {} }
    narrowings[schema] = cache
  end
  if not cache.by_fields[key] then
    cache.size = cache.size + 1
    cache.by_fields[key] = { asked = narrow(schema, failed, false), read = narrow(schema, failed, true) }
  end
  return cache.by_fields[key]
end

--- The fields that the issues are about, unless one is about something else or no field is left to keep.
---@param failure moonsieve.ReplyFailure
---@return string[]? names
---@return table<string, boolean>? failed
local function failed_fields(failure)
  local bundle = failure.schema:bundle()
  local object = object_of(bundle, type(bundle) == "table" and bundle["$defs"])
  local failed, names = {}, {}
  for _, path in ipairs(failure.paths) do
    local name = json_pointer.split_keys(path)[1]
    if not (object and name and object.properties[name] ~= nil) then
      return nil
    end
    failed[name] = true
  end
  local keeps = false
  for _, name in ipairs(object and json.keys(object.properties) or {}) do
    names[#names + 1] = failed[name] and name or nil
    keeps = keeps or (not failed[name] and failure.value[name] ~= nil)
  end
  if #names == 0 or not keeps then
    return nil
  end
  return names, failed
end

--- Of several invalid answers a refusal explains one, which says nothing of which one the model meant.
---@param failure moonsieve.ReplyFailure
---@return boolean
local function has_one_answer(failure)
  local schema = failure.schema --[[@as moonsieve.Schema]]
  lenient[schema] = lenient[schema] or narrow(schema, {}, true, true)
  return lenient[schema]:parse(failure.reply, { format = failure.format, finish = "stop" }) ~= nil
end

---@param failure moonsieve.ReplyFailure
---@param asked moonsieve.Schema
---@param merge function
---@return moonsieve.CorrectionPlan
local function ask(failure, asked, merge)
  local request = "The other fields are kept. This time give only the fields below.\n" .. asked:describe("json")
  return { name = "patch", schema = asked, merge = merge, messages = feedback.build_messages(failure, request) }
end

--- Returns the plan that requests the failed fields of `failure`.
---@param failure moonsieve.ReplyFailure
---@return moonsieve.CorrectionPlan? plan nil where no part of the reply can safely be kept
function patch.create_plan(failure)
  local previous, kept = failure.previous, failure.value
  if previous and previous.schema and previous.merge and not failure.merged then
    return ask(failure, previous.schema, previous.merge)
  elseif not (failure.schema and type(kept) == "table" and KEYED[failure.format]) then
    return nil
  end
  local names, failed = failed_fields(failure)
  if not (names and failed and has_one_answer(failure)) then
    return nil
  end
  local narrowed = schemas_for(failure.schema, names, failed)
  return narrowed.asked
    and narrowed.read
    and ask(failure, narrowed.asked, function(reply)
      local given, detail = narrowed.read:parse(reply, { finish = "stop", keep_digits = true })
      if not given then
        return nil, detail
      end
      local whole = tables.merge(digits.restore(kept))
      for _, name in ipairs(names) do
        whole[name] = given[name]
      end
      return whole, detail
    end)
end

return patch
