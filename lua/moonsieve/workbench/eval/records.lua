--- Reads whole recordings for the commands that analyse them.
local errors = require("moonsieve.util.errors")
local recording = require("moonsieve.recording")

local records = {}

--- Calls `visit` for each run in `paths`. An invalid line goes to `on_invalid_line`, since a killed writer leaves a
--- partial one; a file with no valid line is an error.
---@param paths string[]
---@param visit fun(record: table, where: string)
---@param on_invalid_line fun(err: moonsieve.Error)
---@return moonsieve.Error?
function records.visit_records(paths, visit, on_invalid_line)
  for _, path in ipairs(paths) do
    local lines, unreadable = recording.read(path)
    if not lines then
      return unreadable
    end
    local usable, faults = false, {}
    for number, record, err in lines do
      faults[#faults + 1] = err
      if record then
        usable = true
        visit(record, ("%s:%d"):format(path, number))
      end
    end
    if not usable then
      return faults[1] or errors.new("file", path .. " holds no recorded runs")
    end
    for _, fault in ipairs(faults) do
      on_invalid_line(fault)
    end
  end
  return nil
end

--- Returns the result of `convert` for each run of one policy: `options.name`, or else the only policy that was
--- recorded, unless `options.is_name_required` is set.
---@param paths string[]
---@param options { name: string, is_name_required?: boolean, on_invalid_line: fun(err: moonsieve.Error) }
---@param convert fun(record: table, where: string): any
---@return any[]?, moonsieve.Error?
function records.map_policy_records(paths, options, convert)
  local wanted, by_name, names = options.name, {}, {}
  local err = records.visit_records(paths, function(record, where)
    local name = record.policy
    if not by_name[name] then
      by_name[name], names[#names + 1] = {}, name
    end
    if name == wanted or not (options.is_name_required or names[2]) then
      table.insert(by_name[name], convert(record, where))
    end
  end, options.on_invalid_line)
  local list = by_name[wanted] or (not (options.is_name_required or names[2]) and by_name[names[1]])
  if not (err or list) then
    err = errors.new("usage", ("the recording has runs of %s; choose with --name"):format(table.concat(names, ", ")))
  end
  return not err and list or nil, err
end

return records
