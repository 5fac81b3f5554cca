--- One step of a policy, with everything precomputed that is the same in every run.
local circuit_breakers = require("moonsieve.policy.engine.circuit_breaker")
local corrections = require("moonsieve.policy.corrections")
local format_registry = require("moonsieve.formats.registry")
local formats = require("moonsieve.formats")
local instruction_echo = require("moonsieve.policy.checks.instruction_echo")
local json = require("moonsieve.json")
local prompts = require("moonsieve.policy.prompt")
local providers = require("moonsieve.providers")
local templates = require("moonsieve.policy.prompt.template")

local steps = {}

local DEFAULT_ATTEMPTS = 2
local DEFAULT_RETRIES = 2
local LONGEST_REMINDER = 1000
local MORE_TOKENS_THAN_ANY_REPLY = 1e6

---@class moonsieve.WireMapping
---@field schema moonsieve.Schema what the model sees
---@field decode fun(wire: any): any, moonsieve.Error?
---@field encode? fun(value: any): any, moonsieve.Error?
---@field restore_error? fun(err: moonsieve.Error): moonsieve.Error
---@field to_wire_path? fun(path: string): string
---@field decode_partial? fun(wire: any): any
---@field data? table what it was made from

---@class moonsieve.Step
---@field number integer
---@field model string
---@field format string
---@field attempts integer
---@field retries integer
---@field settings table
---@field client table the provider's model
---@field circuit_breaker moonsieve.CircuitBreaker
---@field correction_strategy moonsieve.CorrectionStrategy
---@field mappings moonsieve.WireMapping[] from the caller's schema towards the wire
---@field schema? moonsieve.Schema what the model sees
---@field absent_answer? moonsieve.AbsentAnswer
---@field instructions? string
---@field reminder? string the instructions, if they are to follow the input
---@field instruction_phrases moonsieve.InstructionPhrases of a value that copies the instructions
---@field examples moonsieve.Message[]
---@field output? table how the provider is to hold the model to the schema
---@field has_fallback_model boolean a later step has another model
---@field rejected_max_tokens integer the lowest limit that is known to be above the model's own
---@field private outputs table<moonsieve.Schema, table>
local Step = {}
Step.__index = Step

--- Raises an expected failure as the mistake that it is when a policy is made.
---@generic T
---@param result T?
---@param err any
---@return T
local function must(result, err)
  if result == nil then
    error(type(err) == "table" and err.message or tostring(err), 0)
  end
  return result
end

---@param step moonsieve.Step
---@param has_tools boolean
---@return table
local function grammar_output(step, has_tools)
  local mode, grammar, err = step.settings.mode, nil, nil
  if step.client.capabilities.grammar and not has_tools then
    grammar, err = formats.gbnf(step.schema, step.format)
  end
  if mode == "grammar" then
    must(grammar, err or (has_tools and "a grammar cannot be used with tools" or step.model .. " takes no grammar"))
  end
  if not grammar then
    return { mode = "prompt" }
  end
  return {
    mode = "grammar",
    grammar = step.absent_answer and step.absent_answer:widen_grammar(grammar) or grammar,
    bare = true,
  }
end

---@param step moonsieve.Step
---@param has_tools boolean
---@return table
local function choose_output(step, has_tools)
  local mode = step.settings.mode or "auto"
  if mode == "prompt" or step.client.provider == "replay" then
    return { mode = "prompt" }
  elseif mode == "grammar" or (mode == "auto" and step.format ~= "json") then
    return grammar_output(step, has_tools)
  elseif step.format ~= "json" then
    error(("mode '%s' gives JSON, not %s"):format(mode, step.format), 0)
  end
  local schema = step.absent_answer and step.absent_answer:widen_schema(step.schema) or step.schema
  ---@cast schema moonsieve.Schema
  local output =
    must(step.client:get_output_config(schema, { mode = mode ~= "auto" and mode or nil, tools = has_tools or nil }))
  -- The nulls that a dialect puts for absent fields read as absent, except where coercion is forbidden.
  output.bare = output.bare or (output.strict and not assert(json.encode(schema:bundle())):find('"x-strict"', 1, true))
  return output
end

--- Returns the output mode for requesting JSON under another `schema` than the step's, as a correction may.
---@param schema moonsieve.Schema
---@param has_tools boolean
---@return table
function Step:get_output_config(schema, has_tools)
  local mode = self.settings.mode
  if mode == "prompt" or self.client.provider == "replay" then
    return self.output
  end
  if not self.outputs[schema] then
    local widened = self.absent_answer and self.absent_answer:widen_schema(schema) or schema
    local options = { mode = mode ~= "auto" and mode ~= "grammar" and mode or nil, tools = has_tools or nil }
    self.outputs[schema] = self.client:get_output_config(widened, options) or { mode = "prompt" }
  end
  return self.outputs[schema]
end

--- Converts `path` from the caller's schema to the one that the model sees.
---@param path string
---@return string
function Step:to_wire_path(path)
  for _, mapping in ipairs(self.mappings) do
    path = mapping.to_wire_path and mapping.to_wire_path(path) or path
  end
  return path
end

---@param step moonsieve.Step
---@param example table
---@return string
local function example_answer(step, example)
  if example.absent then
    return must(step.absent_answer, "an example is marked absent, but the policy does not set `absent`").marker
  end
  local value = example.value
  for _, mapping in ipairs(step.mappings) do
    value = must(must(mapping.encode, "examples need a mapping that can encode")(value))
  end
  if not step.schema then
    return must(templates.format_value(value))
  end
  -- A model that has been shown one spelling goes astray when a grammar forces another.
  return must(formats.encode(value, step.format, step.schema, step.output.mode == "grammar"))
end

---@param step moonsieve.Step
---@param options table the policy's
local function add_instructions(step, options)
  local given = step.settings.instructions or formats.describe
  local text = type(given) == "string" and given or given(step.schema, step.format)
  if type(text) ~= "string" then
    error("'instructions' must return text, not " .. type(text), 0)
  end
  step.instruction_phrases = instruction_echo.extract_phrases(text, step.schema)
  step.absent_answer = options.absent and require("moonsieve.policy.absent_answer").new(step.schema, options.absent)
    or nil
  step.instructions = prompts.join_texts(text, step.absent_answer and step.absent_answer.instructions, "\n")
  -- A small model answers in the format far more often when that is the last thing that it reads. Long instructions
  -- are worth more in the cached system prompt, beside tools they would be taken for "call none", and after examples,
  -- which show the format already, they get copied.
  local shown = options.tools or (options.examples and options.examples[1])
  step.reminder = not shown and #(step.instructions or "") <= LONGEST_REMINDER and step.instructions or nil
end

---@param step moonsieve.Step
---@param options table the policy's
local function attach_schema(step, options)
  local settings = step.settings
  step.mappings[1] = options.mapping
  step.schema = options.mapping and options.mapping.schema or options.schema
  if settings.short_keys then
    local short = must(require("moonsieve.schema.mapping.short_keys").new(step.schema, settings.short_keys))
    table.insert(step.mappings, short)
    step.schema = short.schema
  end
  if step.format == "auto" then
    step.format = formats.auto(step.schema)
  end
  must(format_registry.get_format(step.format))
  must(formats.carries(step.schema, step.format))

  add_instructions(step, options)
  step.output = choose_output(step, options.tools ~= nil)
end

--- Creates step `number`. Raises if `settings` is invalid.
---@param number integer
---@param settings table the step's own, over the policy's
---@param options table the policy's
---@return moonsieve.Step
function steps.new(number, settings, options)
  local step = setmetatable({
    number = number,
    model = settings.model,
    format = settings.format or "json",
    attempts = settings.attempts or DEFAULT_ATTEMPTS,
    retries = settings.retries or DEFAULT_RETRIES,
    settings = settings,
    client = must(providers.resolve_model(settings.model, settings)),
    circuit_breaker = circuit_breakers.new(settings, options),
    correction_strategy = corrections.resolve_strategy(settings.correction),
    mappings = {},
    examples = {},
    outputs = setmetatable({}, { __mode = "k" }),
    has_fallback_model = false,
    rejected_max_tokens = MORE_TOKENS_THAN_ANY_REPLY,
  }, Step)
  if options.schema then
    attach_schema(step, options)
  end
  for _, example in ipairs(options.examples or {}) do
    table.insert(step.examples, { role = "user", content = must(templates.format_value(example.input)) })
    table.insert(step.examples, { role = "assistant", content = example_answer(step, example) })
  end
  return step
end

return steps
