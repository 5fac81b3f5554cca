--- Finds the discriminator of a union.
local json = require("moonsieve.json")
local scalars = require("moonsieve.schema.shape.scalars")

local union_tags = {}

---@param branches moonsieve.Shape[]
---@param name string
---@return table<any, moonsieve.Shape>?
local function index_by(branches, name)
  local by_tag = {}
  for _, branch in ipairs(branches) do
    local field = branch.kind == "object" and branch.by_name[name]
    if not field or field.shape.kind ~= "enum" or field.shape.nullable then
      return nil
    end
    for _, value in ipairs(field.shape.values) do
      if by_tag[value] or (type(value) ~= "string" and type(value) ~= "number" and type(value) ~= "boolean") then
        return nil
      end
      by_tag[value] = branch
    end
  end
  return by_tag
end

--- Whether no value fits two of a union's branches, as far as tags and types show.
---@param node moonsieve.Shape
---@return boolean
local function disjoint(node)
  local owners, untagged = {}, 0
  for _, branch in ipairs(node.branches) do
    if node.tag then
      untagged = untagged + (branch.by_name[node.tag].required and 0 or 1)
    else
      for _, value in ipairs(branch.values or { false }) do
        local family = scalars.get_json_type(branch.values and json.type(value) or branch.kind)
        if family == "any" or (owners[family] or branch) ~= branch then
          return false
        end
        owners[family] = branch
      end
    end
  end
  return untagged <= 1
end

--- Sets `tag`, `by_tag` and `disjoint` on the union `node`, whose branches must have their fields.
---@param node moonsieve.Shape
function union_tags.set_tag(node)
  for _, field in ipairs(node.branches[1].fields or {}) do
    local by_tag = index_by(node.branches, field.name)
    if by_tag then
      node.tag, node.by_tag = field.name, by_tag
      break
    end
  end
  node.disjoint = disjoint(node)
end

return union_tags
