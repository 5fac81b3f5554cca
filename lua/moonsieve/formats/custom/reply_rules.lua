--- Applies the core's rules for replies (regions, prose, templates, coercion) to the values of a custom grammar.
local arguments = require("moonsieve.util.arguments")
local core = require("moonsieve.core")

local reply_rules = {}

local COERCE_OPTIONS = { strict = "boolean", untyped = "boolean", keep_digits = "boolean" }

--- Returns the parts of the reply `text` outside its reasoning, split at fences and special tokens.
---@param schema moonsieve.Schema
---@param text string
---@return { text: string, offset: integer, fenced: boolean, label: string }[]?
---@return moonsieve.Repair[]|moonsieve.Error
function reply_rules.split_regions(schema, text)
  return core.regions(schema._compiled, text)
end

--- Where a grammar read its answer. Positions are bytes of the reply, from 1.
---@class moonsieve.AnswerLocation
---@field prose_first integer the start of the text outside reasoning
---@field first integer
---@field last integer of the answer's last repetition
---@field fenced boolean also by the backticks of inline code
---@field repeats_prompt? boolean a template follows

--- Applies the rules on prose that all formats share to a value that a grammar read.
---@param schema moonsieve.Schema
---@param text string
---@param value any
---@param location moonsieve.AnswerLocation
---@return true?
---@return moonsieve.Error?
function reply_rules.check_prose(schema, text, value, location)
  local prose_first, first, last = location.prose_first, location.first, location.last
  return core.check_prose(
    schema._compiled,
    text,
    value,
    prose_first,
    first,
    last,
    location.fenced,
    location.repeats_prompt
  )
end

--- Returns whether `value` has only placeholders, such as `___`.
---@param schema moonsieve.Schema
---@param value any
---@return boolean
function reply_rules.is_template(schema, value)
  return core.is_template(schema._compiled, value)
end

--- Coerces and validates a value that a grammar read. With `untyped`, the schema says what its strings are,
--- but for those given as `json.raw`.
---@param schema moonsieve.Schema
---@param value any
---@param options? { strict?: boolean, untyped?: boolean, keep_digits?: boolean }
---@return any value
---@return moonsieve.Repair[]|moonsieve.Error
function reply_rules.coerce_value(schema, value, options)
  options = arguments.check_options("coerce", options, COERCE_OPTIONS)
  local result, repairs = core.coerce(schema._compiled, value, options.strict, options.untyped, options.keep_digits)
  return result, repairs
end

return reply_rules
