--- Implements the option `--limit NAME=N`.
local core = require("moonsieve.core")

local limit_option = {}

--- Adds `--limit` to `parser`.
---@param parser any argparse's
---@param names string[] the limits that the command has
function limit_option.configure_parser(parser, names)
  local listed = table.concat(names, ", ")
  local option = parser:option("--limit", "Change a limit: " .. listed .. "."):argname("NAME=N"):count("*"):init({})
  option:convert(function(text)
    for _, name in ipairs(names) do
      local number = tonumber(text:match("^" .. name .. "=(%d+)$"))
      if number and number > 0 then
        return { name, number }
      end
    end
    return nil, ("'%s' is not a limit, such as depth=1000; the names are %s"):format(text, listed)
  end)
  option:action(function(args, _, limit)
    args.limit[limit[1]] = limit[2]
  end)
end

--- Returns the limit `reply_bytes` in `args`, past which a file need not be read.
---@param args table
---@return integer
function limit_option.get_max_reply_bytes(args)
  return args.limit.reply_bytes or core.default_reply_bytes
end

return limit_option
