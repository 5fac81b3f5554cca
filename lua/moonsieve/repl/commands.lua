--- Defines the REPL's commands, which raise on failure.
local console = require("moonsieve.terminal.console")
local diagnostics = require("moonsieve.terminal.diagnostics")
local digits = require("moonsieve.json.digits")
local file_commands = require("moonsieve.repl.file_commands")
local format_registry = require("moonsieve.formats.registry")
local formats = require("moonsieve.formats")
local json = require("moonsieve.json")
local policies = require("moonsieve.policy")
local policy_variants = require("moonsieve.workbench.eval.variants")
local schemas = require("moonsieve.schema")
local tokens = require("moonsieve.tokens")
local trace_renderer = require("moonsieve.terminal.trace")
local utf8 = require("moonsieve.util.utf8")

local PREVIEW_BYTES = 49

local assert_ok = file_commands.assert_ok

---@class moonsieve.ReplCommand
---@field name string
---@field usage string
---@field help string
---@field run fun(session: moonsieve.ReplSession, rest: string)
---@field completion_kind? "file"|"format"|"lua"

local repl_commands = { list = {}, by_name = {} }

---@param usage string the name and its argument
---@param help string
---@param run fun(session: moonsieve.ReplSession, rest: string)
---@param completes? string
local function define(usage, help, run, completes)
  local command = { name = usage:match("%a+"), usage = usage, help = help, run = run, completion_kind = completes }
  repl_commands.by_name[command.name], repl_commands.list[#repl_commands.list + 1] = command, command
end

---@param style string
---@param text string
local function say(style, text)
  console.write_output(console.colorize(style, text, io.stdout))
end

---@param session moonsieve.ReplSession
---@return moonsieve.Schema?
local function current_schema(session)
  local schema = session.scope:get("schema")
  return schema ~= nil and (schemas.is_schema(schema) and schema or assert_ok(schemas.new(schema))) or nil
end

--- The variable `policy`, with the session's schema, model and format.
---@param session moonsieve.ReplSession
---@return moonsieve.Policy
local function current_policy(session)
  local policy, schema = session.scope:get("policy"), current_schema(session)
  if not policies.is_policy(policy) then
    error("there is no policy; use :load FILE.lua, or policy = sieve.policy({ ... })", 0)
  end
  local overrides = { model = session.overrides.model, format = session.overrides.format }
  -- Whichever of the two variables was set last decides the schema.
  overrides.schema = session.scope:is_newer("schema", "policy") and schema ~= policy.schema and schema or nil
  return next(overrides) and assert_ok(policy_variants.apply_overrides(policy, overrides)) or policy
end

---@param session moonsieve.ReplSession
---@param rest string
---@return any
local function policy_input(session, rest)
  local text = session:read_text(rest, "the input")
  local structured = text:find("^%s*[[{]") and digits.decode(text, { ordered = true })
  return structured or (text:find("%S") and text) or error("the input is empty", 0)
end

---@param session moonsieve.ReplSession
---@param text string
---@param value any
---@param outcome any the repairs, or the error
local function show_verdict(session, text, value, outcome)
  local where = { name = "reply", file = io.stdout }
  session:set_result("err", value == nil and outcome or nil)
  if value == nil then
    console.write_output(diagnostics.render_error(text, outcome, where))
    say("yellow", "feedback for the model:")
    console.write_output(console.sanitize_text(outcome.feedback))
    return
  elseif outcome[1] then
    console.write_output(diagnostics.render_repairs(text, outcome, where))
  end
  session:print_values(value)
end

define("load FILE", "Load a policy, a schema (a file or a name) or any Lua file", file_commands.load, "file")
define("reload", "Load them all again", file_commands.reload)

define(
  "model [MODEL]",
  "Use this model in every step and nested policy; alone, the policy's own",
  function(session, model)
    session.overrides.model = model ~= ""
        and assert_ok(require("moonsieve.providers").resolve_model(model, {}))
        and model
      or nil
    console.write_message("model: " .. (session.overrides.model or "the policy's own"))
  end
)

define("format [FORMAT]", "Ask for and read this format; alone, the policy's own", function(session, format)
  session.overrides.format = format ~= ""
      and (format == "auto" or assert_ok(format_registry.get_format(format)))
      and format
    or nil
  console.write_message("format: " .. (session.overrides.format or "the policy's own"))
end, "format")

define("parse [REPLY]", "Show a raw reply's repairs and value, or its refusal", function(session, rest)
  local text = session:read_text(rest, "the reply")
  if policies.is_policy(session.scope:get("policy")) then
    local value, attempt = current_policy(session):judge(text)
    return show_verdict(session, text, value, value == nil and attempt or attempt.repairs)
  end
  local schema = current_schema(session) or error("there is no schema; use :load FILE, or schema = ...", 0)
  local format = session.overrides.format == "auto" and formats.auto(schema) or session.overrides.format
  show_verdict(session, text, schema:parse(text, { format = format, finish = "stop" }))
end)

define("prompt [INPUT]", "Show the exact first prompt for an input", function(session, rest)
  local input, count = policy_input(session, rest), 0
  for _, message in ipairs(assert_ok(current_policy(session):render(input))) do
    say("bold", ("[%s]"):format(message.role))
    local content = message.content
    for _, part in ipairs(type(content) == "table" and content or { { text = content } }) do
      count = count + tokens.count(part.text or "")
      console.write_output(console.sanitize_text(part.text or ("<%s>"):format(part.type)))
    end
  end
  console.write_message(("%d tokens (%s)"):format(count, tokens.label()))
end)

define("run [INPUT]", "Run the policy and watch the reply arrive", function(session, rest)
  local input, open_line, round = policy_input(session, rest), false, nil
  local policy = current_policy(session)
  local value, outcome = session:call_interruptible(policy.run, policy, input, {
    on_text = function(chunk, attempt)
      io.stderr:write(open_line and attempt ~= round and "\n" or "")
      io.stderr:write(console.colorize("dim", console.sanitize_text(chunk), io.stderr))
      open_line, round = true, attempt
    end,
  })
  io.stderr:write(open_line and "\n" or "")
  session:set_result("err", value == nil and outcome or nil)
  if value == nil then
    error(tostring(outcome) .. (outcome.kind == "cancelled" and "" or " (see :trace)"), 0)
  end
  session:print_values(value)
  console.write_message(
    ("%s in %.2f s, %s"):format(
      outcome.outcome,
      outcome.seconds,
      trace_renderer.format_usage(outcome.usage, outcome.cost)
    )
  )
end)

define("trace", "Show the last run: each reply, its faults and the feedback", function(session)
  console.write_output(trace_renderer.render(session.trace or error("nothing has run yet", 0), io.stdout))
end)

---@param session moonsieve.ReplSession
---@param rest string
---@return any
local function value_of(session, rest)
  local value = json.decode(rest, { ordered = true })
  if value == nil then
    value = session:call_interruptible(assert_ok(session.scope:compile(rest == "" and "_" or rest)))
  end
  return value == nil and error(":tokens needs JSON, or a Lua expression that is not nil", 0) or value
end

---@param session moonsieve.ReplSession
---@param rest string
local function compare_tokens(session, rest)
  local value, schema = value_of(session, rest), current_schema(session)
  schema = schema and schema:validate(value) and schema or nil
  local pretty = assert_ok(json.encode(value, { indent = 2, schema = schema }))
  local function add(name, text, err)
    local count = text and tokens.count(text)
    local share = count and ("%.0f%%"):format(100 * count / tokens.count(pretty))
    local preview = utf8.truncate(console.sanitize_text(text or err.message):gsub("\n%s*", " "), PREVIEW_BYTES)
    preview = console.colorize(text and "dim" or "red", preview, io.stdout)
    console.write_output(("%-12s %6s %5s  %s"):format(name, count or "-", share or "-", preview))
  end
  say("bold", ("%-12s tokens (%s)"):format("format", tokens.label()))
  add("pretty json", pretty)
  for _, name in ipairs(format_registry.get_names()) do
    add(name, formats.encode(value, name, schema))
  end
end

define("tokens [VALUE]", "Count the tokens of JSON or a Lua value in every format", compare_tokens, "lua")

define("grammar [RE]", "Set `grammar` from lpeg's re notation", function(session, rest)
  local text = session:read_text(rest, "the grammar")
  assert_ok(require("moonsieve.formats.custom.reader").create_reader(text))
  session.scope:set("grammar", text)
  session.history:add(("grammar = %q"):format(text), { grammar = true }, {})
end)

define("try [TEXT]", "Match text with `grammar`, then hold the result to the schema", function(session, rest)
  local text = session:read_text(rest, "the text")
  local grammar = session.scope:get("grammar") or error("there is no grammar; use :grammar, or grammar = PATTERN", 0)
  local value, err =
    session:call_interruptible(assert_ok(require("moonsieve.formats.custom.reader").create_reader(grammar)), text)
  local schema = current_schema(session)
  if value == nil or not schema then
    return show_verdict(session, text, value, err or {})
  end
  local coerced, outcome =
    require("moonsieve.formats.custom.reply_rules").coerce_value(schema, value, { untyped = true })
  if coerced == nil then
    session:print_values(value)
  end
  show_verdict(session, text, coerced, outcome)
end)

define("save FILE", "Save what you have defined as a module", file_commands.save, "file")

define("help", "Show this list", function()
  for _, command in ipairs(repl_commands.list) do
    console.write_output(console.colorize("bold", (":%-17s"):format(command.usage), io.stdout) .. command.help)
  end
  console.write_output("\nLeave out REPLY, INPUT, RE or TEXT to paste several lines. Anything else is Lua.")
  console.write_output("Variables: sieve, lpeg, re, policy, schema, grammar, trace, err, and _ for the last result.")
end)

define("quit", "Leave; so does Ctrl-D", function(session)
  session.is_ended = true
end)

return repl_commands
