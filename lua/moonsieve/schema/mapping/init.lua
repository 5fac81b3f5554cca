--- Mappings between a schema and the wire schema that the model sees. A mapping is versioned data: one rule for each
--- field that changes, under that field's path in the schema.
local errors = require("moonsieve.util.errors")
local json = require("moonsieve.json")
local json_pointer = require("moonsieve.util.json_pointer")
local mapping_plan = require("moonsieve.schema.mapping.plan")
local mapping_values = require("moonsieve.schema.mapping.values")
local schema_emit = require("moonsieve.schema.emit")
local schemas = require("moonsieve.schema")
local shapes = require("moonsieve.schema.shape")
local tables = require("moonsieve.util.tables")

local mappings = { VERSION = 1 }

---@class moonsieve.Mapping
---@field schema moonsieve.Schema the one on the wire
---@field data table
---@field encode fun(value: any): any, moonsieve.Error?
---@field decode fun(wire: any): any, moonsieve.Error?
---@field decode_partial fun(wire: any): any
---@field is_reversible fun(value: any): boolean
---@field to_real_path fun(path: string, wire: any?): string
---@field to_wire_path fun(path: string, value: any?): string
---@field restore_error fun(err: moonsieve.Error): moonsieve.Error
---@field parse fun(reply: string, options: table?): any, any, string?

local FORM = [[{
  "type": "object", "required": ["version"],
  "properties": {
    "version": { "const": 1 },
    "description": { "type": "string" },
    "fields": { "type": "object", "additionalProperties": {
      "type": "object", "additionalProperties": false,
      "properties": {
        "key": { "type": "string", "minLength": 1 },
        "members": { "type": "object", "additionalProperties": { "type": "string", "minLength": 1 } },
        "description": { "type": "string" },
        "flatten": { "const": true }, "required": { "const": true }, "drop": { "const": true },
        "default": true, "fill": true
      },
      "dependentRequired": { "fill": ["drop"] },
      "dependentSchemas": {
        "flatten": { "maxProperties": 1 },
        "drop": { "propertyNames": { "enum": ["drop", "fill"] } }
      }
    } }
  }
}]]
local form

---@param data any
---@return string?
local function data_problem(data)
  if type(data) == "table" and type(data.version) == "number" and data.version > mappings.VERSION then
    return ("it is version %s, and this moonsieve reads version %d"):format(data.version, mappings.VERSION)
  end
  form = form or assert(schemas.new(FORM))
  local _, err = form:validate(data)
  return err and err.message
end

---@param plan moonsieve.MappingPlan
---@param value any
---@return any
local function encode(plan, value)
  return mapping_values.convert_value(plan, value, "real", {})
end

---@param issues moonsieve.Issue[]
---@param path_of fun(path: string): string
---@return moonsieve.Issue[] issues
---@return string[] lines
local function moved(issues, path_of)
  local copies, lines = json.array({}), {}
  for index, issue in ipairs(issues) do
    copies[index] = tables.merge(issue, { path = path_of(issue.path) })
    lines[index] = json_pointer.format_path(copies[index].path) .. ": " .. issue.message
  end
  return copies, lines
end

---@param key string
---@return moonsieve.Error
local function clash(key)
  local message = ("the undeclared key %s cannot be told from a declared one"):format(json.encode(key))
  return errors.new(
    "invalid",
    message,
    { issues = { { path = "", code = "additionalProperties", message = message } } }
  )
end

--- Whether a value came back the same, but for dropped fields and for defaults that were filled in.
---@param node moonsieve.Shape?
---@param value any
---@param back any
---@param rules table<string, moonsieve.MappingRule>
---@return boolean
local function agrees(node, value, back, rules)
  node = node and node.kind == "union" and shapes.find_branch(node, value) or node
  local kind = json.type(value)
  if not node or node.kind ~= kind or json.type(back) ~= kind or type(value) ~= "table" then
    return json.equal(value, back)
  end
  for _, side in ipairs({ value, back }) do
    for key in pairs(side) do
      local field = kind == "object" and node.by_name[key]
      local inner = field and field.shape or kind == "array" and (node.prefix[key] or node.items)
      local same = field and (rules[field.path] or {}).drop
      if value[key] == nil then
        same = same
          or (field and field.shape.default ~= nil and agrees(field.shape, field.shape.default, back[key], rules))
      elseif side == value then
        same = same
          or (
            back[key] ~= nil and agrees(inner or shapes.get_undeclared_shape(node, key), value[key], back[key], rules)
          )
      else
        same = true
      end
      if not same then
        return false
      end
    end
  end
  return true
end

---@param schema moonsieve.Schema
---@param plan moonsieve.MappingPlan
---@param self table gets the functions that carry values
local function add_values(schema, plan, self)
  function self.encode(value)
    local crossing = {}
    local wire = mapping_values.convert_value(plan, value, "real", crossing)
    if crossing.conflicting_key then
      return nil, clash(crossing.conflicting_key)
    end
    return wire
  end

  function self.decode(wire)
    local crossing = { fills_defaults = schema.options.defaults }
    local value = mapping_values.convert_value(plan, wire, "wire", crossing)
    if crossing.conflicting_key then
      return nil, clash(crossing.conflicting_key)
    end
    local _, err = schema:validate(value)
    if not err then
      return value
    end
    local _, lines = moved(err.issues, function(path)
      return self.to_wire_path(path, value)
    end)
    err.feedback = #lines > 0 and "The answer is not valid:\n- " .. table.concat(lines, "\n- ") or err.feedback
    return nil, err
  end

  function self.decode_partial(wire)
    return mapping_values.convert_value(plan, wire, "wire", { is_partial = true })
  end

  function self.is_reversible(value)
    local wire = self.encode(value)
    if wire == nil or not self.schema:validate(wire) then
      return false
    end
    local back = self.decode(wire)
    return back ~= nil and agrees(plan.real, value, back, self.data.fields or {})
  end
end

---@param schema moonsieve.Schema
---@param plan moonsieve.MappingPlan
---@param self table gets the functions that carry paths and errors
local function add_paths(schema, plan, self)
  function self.to_real_path(path, wire)
    return mapping_values.convert_path(plan, path, "wire", wire)
  end

  function self.to_wire_path(path, value)
    return mapping_values.convert_path(plan, path, "real", value)
  end

  function self.restore_error(err)
    local wire = err.unvalidated
    local issues, lines = moved(err.issues, function(path)
      return self.to_real_path(path, wire)
    end)
    if err.kind == "invalid" and #lines > 0 then
      err.message = lines[1] .. (#lines > 1 and (" (and %d more)"):format(#lines - 1) or "")
    end
    err.issues, err.unvalidated = issues, self.decode_partial(wire)
    return err
  end

  function self.parse(reply, options)
    local as_json = type(options) == "table" and options.as_json
    local wire, repairs, format =
      self.schema:parse(reply, as_json and tables.merge(options, { as_json = false, keep_digits = true }) or options)
    if wire == nil then
      return nil, self.restore_error(repairs)
    end
    local value, err = self.decode(wire)
    if err then
      return nil, err
    end
    for _, repair in ipairs(repairs) do
      repair.path = repair.path and self.to_real_path(repair.path, wire)
    end
    return as_json and json.encode(value, { schema = schema }) or value, repairs, format
  end
end

--- Returns the paths of the fields that a rule can apply to: all but those inside a union whose values do not identify
--- their branch.
---@param schema moonsieve.Schema
---@return table<string, boolean>
function mappings.get_mappable_paths(schema)
  return select(2, mapping_plan.build_plan(shapes.get_shape(schema), {}, encode)) --[[@as table]]
end

---@param schema moonsieve.Schema
---@param data table
---@return moonsieve.Mapping?
---@return moonsieve.Error?
local function new(schema, data)
  ---@type moonsieve.MappingPlan?, any
  local plan, problem = nil, data_problem(data)
  if not problem then
    plan, problem = mapping_plan.build_plan(shapes.get_shape(schema), data.fields or {}, encode)
  end
  if not plan then
    return nil, errors.new("schema", "the mapping cannot be used: " .. tostring(problem))
  end
  local source = schema_emit.emit_schema(plan.wire)
  if source and data.description then
    json.set(source, "description", data.description)
  end
  local wire
  local text, err = json.encode(source)
  if text then
    wire, err = schema:derive(text)
  end
  if not wire then
    return nil, err
  end
  local self = { schema = wire, data = data }
  add_values(schema, plan, self)
  add_paths(schema, plan, self)
  return self
end

--- Creates the mapping of `schema` that the rules in `data` describe.
---@param schema moonsieve.Schema
---@param data table
---@return moonsieve.Mapping?
---@return moonsieve.Error?
function mappings.new(schema, data)
  return shapes.call_protected(new, schema, data)
end

return mappings
