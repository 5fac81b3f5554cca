--- Implements the REPL's commands that read and write files, which raise on failure.
local console = require("moonsieve.terminal.console")
local files = require("moonsieve.util.files")
local policies = require("moonsieve.policy")
local policy_loader = require("moonsieve.policy.load")
local schemas = require("moonsieve.schema")
local sieve = require("moonsieve")
local system = require("moonsieve.system")

local file_commands = {}

--- Returns `result`, or raises `err` if it is nil.
---@param result any
---@param err any
---@return any
function file_commands.assert_ok(result, err)
  return result == nil and error(err, 0) or result
end

---@param session moonsieve.ReplSession
---@param schema moonsieve.Schema
---@param source string Lua that gives it
---@param name string
local function use_schema(session, schema, source, name)
  session.scope:set("schema", schema)
  session.history:add("schema = " .. source, { schema = true }, { on_demand = true })
  console.write_message(("schema: %s"):format(name))
end

---@param session moonsieve.ReplSession
---@param policy moonsieve.Policy
---@param path string
local function use_policy(session, policy, path)
  session.scope:set("policy", policy)
  session.scope:set("schema", policy.schema)
  local source = "policy = assert(sieve.load_policy(%q))\npolicy = policy.baseline or policy\nschema = policy.schema"
  session.history:add(source:format(system.realpath(path)), { policy = true, schema = true }, { on_demand = true })
  local steps = {}
  for index, step in ipairs(policy.steps) do
    steps[index] = ("%s (%s)"):format(step.model, step.format)
  end
  console.write_message(("policy %s: %s"):format(policy.name, table.concat(steps, ", then ")))
end

---@param session moonsieve.ReplSession
---@param path string
local function load_lua(session, path)
  local chunk = file_commands.assert_ok(load(file_commands.assert_ok(files.read(path)), "@" .. path, "t"))
  local finished, result = session:call_interruptible(policy_loader.call_in_directory, chunk, path)
  if not finished then
    error(result, 0)
  end
  local policy = type(result) == "table" and (rawget(result, "baseline") or result)
  local source = ("dofile(%q)"):format(system.realpath(path))
  if policies.is_policy(policy) then
    use_policy(session, policy --[[@as moonsieve.Policy]], path)
  elseif schemas.is_schema(result) then
    use_schema(session, result, source, path)
  else
    session.history:add(source, {}, {})
    session:print_values(result)
  end
end

---@param session moonsieve.ReplSession
---@param name string
local function load_one(session, name)
  if name:find("%.lua$") then
    load_lua(session, name)
  elseif name:find("%.json$") or system.stat(name) then
    local schema = file_commands.assert_ok(sieve.load_schema(name))
    use_schema(session, schema, ("assert(sieve.load_schema(%q))"):format(system.realpath(name)), name)
  else
    use_schema(
      session,
      file_commands.assert_ok(sieve.find_schema(name)),
      ("assert(sieve.find_schema(%q))"):format(name),
      name
    )
  end
end

--- Implements `:load`, for the policy file, schema file or schema name `name`.
---@param session moonsieve.ReplSession
---@param name string
function file_commands.load(session, name)
  if name == "" then
    error(":load needs a policy file, a schema file or a schema's name", 0)
  end
  local loaded = session.loaded_names
  for index = #loaded, 1, -1 do
    if loaded[index] == name then
      table.remove(loaded, index)
    end
  end
  local finished, raised = pcall(load_one, session, name)
  -- A file with a mistake in it is the one that is about to be mended and reloaded.
  loaded[#loaded + 1] = (finished or system.stat(name)) and name or nil
  if not finished then
    error(raised, 0)
  end
end

--- Implements `:reload`.
---@param session moonsieve.ReplSession
function file_commands.reload(session)
  for _, name in
    ipairs(session.loaded_names[1] and session.loaded_names or error("nothing is loaded yet; use :load FILE", 0))
  do
    load_one(session, name)
  end
end

--- Implements `:save`, which writes the session's definitions to `path` as a module.
---@param session moonsieve.ReplSession
---@param path string
function file_commands.save(session, path)
  if path == "" then
    error(":save needs a file name, such as formats.lua", 0)
  elseif system.stat(path) and session.saved_text_by_path[path] ~= (files.read(path) or false) then
    error(("%s exists; remove it or choose another name"):format(path), 0)
  end
  local source, names = session.history:build_module()
  file_commands.assert_ok(
    files.write(path, source or error("there is nothing to save: no input has defined anything", 0))
  )
  session.saved_text_by_path[path] = source
  local module = path:match("([^/]-)%.lua$")
  console.write_message(("saved %s%s"):format(path, names[1] and ", which returns " .. table.concat(names, ", ") or ""))
  if module then
    console.write_message(("A policy in the same folder loads it with require(%q)."):format(module))
  end
end

return file_commands
