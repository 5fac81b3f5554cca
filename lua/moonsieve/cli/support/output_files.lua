--- Checks and writes a command's output files, and raises on failure.
local console = require("moonsieve.terminal.console")
local errors = require("moonsieve.util.errors")
local file_access = require("moonsieve.context.file_access")
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")

local output_files = {}

---@param path string?
---@return string? id equal for every name of a file; nil unless it is a regular file
local function get_file_id(path)
  local status = path and system.stat(path)
  return status and status.type == "file" and ("%.0f:%.0f"):format(status.device, status.inode) or nil
end

--- Raises, before any model is called, if a path in `output_paths` cannot be written or is the same file as another in
--- `output_paths` or `input_paths`.
---@param output_paths table<any, string>
---@param input_paths table<any, string>
function output_files.check_paths(output_paths, input_paths)
  local roles, made = {}, {}
  for _, path in pairs(input_paths) do
    roles[get_file_id(path == "-" and "/dev/stdin" or path) or false] =
      "is an input, so the same file cannot be an output"
  end
  local err
  for _, path in pairs(output_paths) do
    local status = system.stat(path)
    -- Opening and closing a pipe would end it for its reader.
    if path ~= "-" and not (status and status.type == "other") then
      local file, message = io.open(path, "ab")
      local id = file and file:close() and get_file_id(path)
      if not id then
        err = errors.new("file", "cannot write " .. (message or path))
      elseif roles[id] then
        err = errors.new("usage", path .. " " .. roles[id])
      else
        roles[id], made[#made + 1] = "is the same file as another output", not status and system.realpath(path) or nil
      end
    end
  end
  for _, path in ipairs(made) do
    os.remove(path)
  end
  assert(not err, err)
end

--- As `check_paths`, and no output may be a file that `policies` read, replay or record to.
---@param output_paths table<string, string> by option; `record` may be a policy's own recording
---@param input_paths table<any, string>
---@param policies moonsieve.Policy[]
function output_files.check_paths_with_policies(output_paths, input_paths, policies)
  local inputs = file_access.get_paths()
  for _, path in pairs(input_paths) do
    table.insert(inputs, path)
  end
  for _, policy in ipairs(policies) do
    local own = policy.options.record
    inputs[#inputs + 1] = own and not output_paths.record and own.path or nil
    for _, step in ipairs(policy.steps) do
      inputs[#inputs + 1] = step.client.provider == "replay" and step.client.name or nil
    end
  end
  output_files.check_paths(output_paths, inputs)
end

--- Writes `text` and a line break to `path`.
---@param path string? standard output when nil or "-"
---@param text string
function output_files.write_result(path, text)
  if path and path ~= "-" then
    assert(files.write(path, text .. "\n"))
  else
    console.write_output(text)
  end
end

--- Returns the `record` option for `--record`, with the `redact` function of `policy`.
---@param path string?
---@param policy moonsieve.Policy
---@return table?
function output_files.get_record_settings(path, policy)
  local own = policy.options.record
  return path and { path = path, redact = own and own.redact or nil }
end

return output_files
