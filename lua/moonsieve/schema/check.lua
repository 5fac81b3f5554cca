--- Implements `schema:check`. On a small document the call into C is a third of the cost, so it goes through the FFI.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")
local ffi = require("ffi")

local schema_check = {}

local VALID, UNAVAILABLE = 0, -1

local address, handle, owner = core.direct_check()
local workspace = ffi.cast("void *", handle) -- the JIT cannot convert a light userdata
local check_directly = ffi.cast("int (*)(void *, const void *, const char *, size_t)", address) --[[@as function]]

--- Validates the strict JSON `text` against `schema`.
---@param schema moonsieve.Schema
---@param text string
---@return true?, moonsieve.Error?
function schema_check.check_text(schema, text)
  if type(text) ~= "string" then
    arguments.check_type("schema:check: text", text, "string")
  end
  local status = schema._calls_lua == false and check_directly(workspace, schema._compiled, text, #text) or UNAVAILABLE
  if status == VALID then
    return true
  elseif status == UNAVAILABLE then
    return core.check(schema._compiled, text)
  end
  return core.refusal(owner)
end

return schema_check
