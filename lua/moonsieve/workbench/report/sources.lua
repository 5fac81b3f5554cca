--- Groups evaluations and recordings into the variants of each policy.
local errors = require("moonsieve.util.errors")
local eval = require("moonsieve.workbench.eval")
local files = require("moonsieve.util.files")
local issue_labels = require("moonsieve.workbench.report.labels")
local json = require("moonsieve.json")
local records = require("moonsieve.workbench.eval.records")
local run_summary = require("moonsieve.workbench.eval.summary")
local schemas = require("moonsieve.schema")
local system = require("moonsieve.system")

local report_sources = {}

local EVALUATION = [[{
  "required": ["version", "policy", "variants"],
  "properties": {
    "policy": { "type": "string" },
    "variants": { "type": "array", "minItems": 1, "items": {
      "type": "object", "required": ["summary", "samples"],
      "properties": {
        "summary": {
          "type": "object", "required": ["name"],
          "properties": { "name": { "type": "string" }, "achieved_rate": { "type": "number" } }
        },
        "samples": { "type": "array", "minItems": 1, "items": {
          "type": "object", "required": ["outcome", "first", "seconds", "faults"],
          "patternProperties": { "seconds$|tokens$|^retries$|^cost$": { "type": "number", "minimum": 0 } },
          "properties": {
            "faults": { "type": "array", "items": {
              "type": "object", "required": ["code"], "additionalProperties": { "type": "string" }
            } },
            "fields": {
              "type": "object",
              "additionalProperties": { "type": "array", "items": { "type": "integer" }, "minItems": 2 }
            }
          }
        } }
      }
    } }
  }
}]]

---@class moonsieve.ReportSection one policy's part of a report
---@field policy string
---@field summaries moonsieve.VariantSummary[]
---@field notes string[]

---@class moonsieve.ReportBuilder
---@field subjects moonsieve.ReportSection[]
---@field private by_policy table<string, moonsieve.ReportSection>
local ReportBuilder = {}
ReportBuilder.__index = ReportBuilder

---@param policy string
---@param figures moonsieve.VariantSummary
---@param path string
---@return moonsieve.ReportSection
function ReportBuilder:add(policy, figures, path)
  local subject = self.by_policy[policy] or { policy = policy, summaries = {}, notes = {} }
  self.subjects[#self.subjects + 1] = not self.by_policy[policy] and subject or nil
  self.by_policy[policy] = subject
  for _, other in ipairs(subject.summaries) do
    figures.name = other.name == figures.name and ("%s (%s)"):format(figures.name, path:match("[^/]*$")) or figures.name
  end
  table.insert(subject.summaries, figures)
  return subject
end

---@param document table
---@param path string
---@return moonsieve.Error?
function ReportBuilder:add_evaluation(document, path)
  if type(document.version) == "number" and document.version > eval.VERSION then
    local message = "%s has version %s, and this moonsieve reads up to %d"
    return errors.new("file", message:format(path, document.version, eval.VERSION))
  end
  local _, err = assert(schemas.new(EVALUATION)):validate(document)
  if err then
    return errors.new("file", ("%s is a damaged evaluation: %s"):format(path, err.message))
  end
  local subject
  for _, variant in ipairs(document.variants) do
    local figures = run_summary.summarize_samples(variant.summary.name, variant.samples)
    figures.achieved_rate = variant.summary.achieved_rate
    subject = self:add(document.policy, figures, path)
  end
  subject.notes[#subject.notes + 1] = document.complete == false and path .. " was stopped before its end." or nil
  return nil
end

--- Runs belong together if they have the same policy, version, first model and first format.
---@param paths string[]
---@param options { include_replies?: boolean, on_invalid_line: fun(err: moonsieve.Error) }
---@return moonsieve.Error?
function ReportBuilder:add_recordings(paths, options)
  local groups, by_key = {}, {}
  local err = records.visit_records(paths, function(record)
    local first = record.attempts[1] or {}
    local name = ("%s, %s"):format(first.model or "no call", first.format or "text")
    name = record.policy_version and ("%s: %s"):format(record.policy_version, name) or name
    local key = record.policy .. "\n" .. name
    if not by_key[key] then
      by_key[key] = { policy = record.policy, name = name }
      groups[#groups + 1] = by_key[key]
    end
    local function get_label(_, issue)
      return issue_labels.get_label(record, issue)
    end
    table.insert(
      by_key[key],
      run_summary.create_sample(record, { get_label = get_label, include_replies = options.include_replies })
    )
  end, options.on_invalid_line)
  for _, group in ipairs(groups) do
    self:add(group.policy, run_summary.summarize_samples(group.name, group), "recorded")
  end
  return err
end

--- The evaluation in a file, if that is what it holds. A recording's first line is a whole run, so it is not read on.
---@param path string
---@return table?
local function evaluation_in(path)
  -- A pipe can be read only once, and is taken for a recording.
  local lines = (system.stat(path) or {}).type == "file" and files.iterate_lines(path) or nil
  local first = lines and select(2, lines())
  local document = first and (json.decode(first) or (first:find("^%s*{%s*$") and json.decode(files.read(path) or "")))
  return type(document) == "table" and document.kind == "evaluation" and document or nil
end

--- Returns a report section for each policy in the evaluations and recordings `paths`.
---@param paths string[]
---@param options { include_replies?: boolean, on_invalid_line: fun(err: moonsieve.Error) }
---@return moonsieve.ReportSection[]?, moonsieve.Error?
function report_sources.read_files(paths, options)
  local self, recordings = setmetatable({ subjects = {}, by_policy = {} }, ReportBuilder), {}
  for _, path in ipairs(paths) do
    local document = evaluation_in(path)
    local err = document and self:add_evaluation(document, path)
    if err then
      return nil, err
    end
    recordings[#recordings + 1] = not document and path or nil
  end
  local err = self:add_recordings(recordings, options)
  return not err and self.subjects or nil, err
end

return report_sources
