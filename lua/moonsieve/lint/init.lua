--- Finds errors in a schema, and constructs that make it slow or unreliable for a model.
local arguments = require("moonsieve.util.arguments")
local contradictions = require("moonsieve.lint.contradictions")
local model_warnings = require("moonsieve.lint.model_warnings")
local schema_errors = require("moonsieve.lint.schema_errors")
local shapes = require("moonsieve.schema.shape")
local tables = require("moonsieve.util.tables")

local lint = {}

---@class moonsieve.Finding
---@field code string
---@field path string JSON Pointer into the schema
---@field message string
---@field fix string
---@field tokens? integer what it costs on each call, where that is known

---@alias moonsieve.FindingReporter fun(code: string, path: string, message: string, fix: string, tokens: integer?)

lint.CODES = tables.create_set([[malformed unknown-keyword misplaced-keyword unknown-format invalid-default
  undeclared-required unsatisfiable many-optional wants-enum unbounded-string unbounded-list deep-nesting
  long-description reasoning-field undescribed-tool unenforced]])

local OPTIONS = { provider = "string" }
local UNENFORCED_FIX = "it is still validated, at the price of a retry; where it matters, say it in the description too"

---@param schema moonsieve.Schema
---@param provider string?
---@param tool { description: string? }? that takes the schema
---@return moonsieve.Finding[]?
---@return moonsieve.Error?
local function examine(schema, provider, tool)
  local findings, seen = {}, {}
  local function report(code, path, message, fix, tokens)
    local identity = table.concat({ code, path, message }, "\0")
    if not seen[identity] then
      seen[identity] = true
      findings[#findings + 1] = { code = code, path = path, message = message, fix = fix, tokens = tokens }
    end
  end
  schema_errors.check_schema(schema, report)
  contradictions.check_schema(schema, report)
  model_warnings.check_schema(schema, report)
  if provider then
    local unenforced, err = require("moonsieve.providers").find_unenforced_keywords(provider, schema)
    if not unenforced then
      return nil, err
    end
    for _, each in ipairs(unenforced) do
      report("unenforced", each.path, each.message, UNENFORCED_FIX)
    end
  end
  if tool then
    model_warnings.check_tool(tool.description, report)
  end
  return findings
end

--- Returns the findings for `schema`. With `options.provider` they include the keywords that it does not enforce.
---@param schema moonsieve.Schema
---@param options? { provider?: string }
---@return moonsieve.Finding[]?
---@return moonsieve.Error? err for an unknown provider
function lint.schema(schema, options)
  return shapes.call_protected(examine, schema, arguments.check_options("lint.schema", options, OPTIONS).provider)
end

--- Returns the findings for a schema or tool from a file, which may have failed to compile.
---@param input moonsieve.LintInput
---@param provider string?
---@return moonsieve.Finding[]?
---@return moonsieve.Error?
function lint.check_input(input, provider)
  if input.err then
    local issue = input.err.issues[1] or { path = "", message = input.err.message }
    return { { code = "malformed", path = issue.path, message = issue.message, fix = "correct it, then lint again" } }
  end
  return shapes.call_protected(examine, input.schema, provider, input.name and input)
end

return lint
