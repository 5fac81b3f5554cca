--- Table fields that load their module on first use, so that a program loads only what it calls.
local lazy = {}

--- Gives `target` the lazy fields that `sources` describes.
---@param target table
---@param sources table<string, string[]> for each field, a module and perhaps a field of that module
---@return table target
function lazy.define_fields(target, sources)
  return setmetatable(target, {
    -- For the REPL's completion.
    sources = sources,
    __index = function(_, name)
      local source = sources[name]
      if source then
        local module = require(source[1])
        target[name] = source[2] and module[source[2]] or module
        return target[name]
      end
    end,
  })
end

return lazy
