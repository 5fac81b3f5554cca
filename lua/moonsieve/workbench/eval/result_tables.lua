--- Formats an evaluation's results as tables of text, for the terminal and the report.
local json = require("moonsieve.json")
local markdown_table = require("moonsieve.workbench.eval.markdown_table")

local result_tables = {}

local NONE = "-"

--- Formats `rate` as a percentage with its confidence interval.
---@param rate moonsieve.Rate?
---@return string
function result_tables.format_rate(rate)
  if not rate then
    return NONE
  end
  local percent = rate.rate * 100
  -- 99.7% must not read as perfect, nor 0.3% as never.
  local digits = ((percent > 99 and percent < 100) or (percent > 0 and percent < 1)) and 2 or 0
  return ("%." .. digits .. "f%% (%.0f-%.0f)"):format(percent, rate.low * 100, rate.high * 100)
end

---@param seconds number?
---@return string
local function milliseconds(seconds)
  return seconds and (seconds < 0.01 and "%.1f" or "%.0f"):format(seconds * 1e3) or NONE
end

---@param latency? { p50: number, p95: number, p99: number }
---@return string
local function spread(latency)
  return latency
      and table.concat({ milliseconds(latency.p50), milliseconds(latency.p95), milliseconds(latency.p99) }, " / ")
    or NONE
end

---@param key string
---@param show fun(value: any, summary: moonsieve.VariantSummary): string
---@return fun(summary: moonsieve.VariantSummary): string?
local function cell(key, show)
  return function(summary)
    return summary[key] and show(summary[key], summary)
  end
end

---@param pattern string
---@return fun(value: number): string
local function number(pattern)
  return function(value)
    return pattern:format(value)
  end
end

--- Formats the token `count`, with "~" if the usage in `summary` is estimated.
---@param count number
---@param summary moonsieve.VariantSummary
---@return string
function result_tables.format_tokens(count, summary)
  return (summary.estimated and "~%.1f" or "%.1f"):format(count)
end

--- Many providers do not say, which is not the same as none.
---@param summary moonsieve.VariantSummary
---@return string?
local function cached_tokens(summary)
  return summary.cached_tokens > 0 and result_tables.format_tokens(summary.cached_tokens, summary) or nil
end

---@param summaries moonsieve.VariantSummary[]
---@return table[]
local function accuracy_columns(summaries)
  local columns, paths = { { "all fields", cell("right", result_tables.format_rate) } }, {}
  for _, summary in ipairs(summaries) do
    for path in pairs(summary.fields) do
      paths[path] = true
    end
  end
  for _, path in ipairs(json.keys(paths)) do
    columns[#columns + 1] = {
      path,
      function(summary)
        return result_tables.format_rate(summary.fields[path])
      end,
    }
  end
  return #columns == 2 and { columns[2] } or columns
end

---@class moonsieve.ResultTable
---@field title string
---@field headings string[]
---@field rows string[][]

--- A row for each variant. A column that no variant has a figure for is left out.
---@param title string
---@param summaries moonsieve.VariantSummary[]
---@param columns table[] each a heading and a function
---@return moonsieve.ResultTable
local function tabulate(title, summaries, columns)
  local headings, rows = { "variant" }, {}
  for index, summary in ipairs(summaries) do
    rows[index] = { summary.name }
  end
  for _, column in ipairs(columns) do
    local cells = {}
    for index, summary in ipairs(summaries) do
      cells[index] = column[2](summary)
    end
    for index = 1, next(cells) and #rows or 0 do
      headings[#rows[index] + 1] = column[1]
      table.insert(rows[index], cells[index] or NONE)
    end
  end
  return { title = title, headings = headings, rows = rows }
end

---@param section moonsieve.ResultTable
---@return moonsieve.ResultTable
local function transpose(section)
  local turned = {}
  for column, heading in ipairs(section.headings) do
    turned[column] = { heading }
    for index, row in ipairs(section.rows) do
      turned[column][index + 1] = row[column]
    end
  end
  turned[1][1] = "field"
  return { title = section.title, headings = table.remove(turned, 1), rows = turned }
end

--- Returns the tables of validity, accuracy, tokens and latency, each with a row for every summary.
---@param summaries moonsieve.VariantSummary[]
---@return moonsieve.ResultTable[]
function result_tables.build_tables(summaries)
  local sections = {
    tabulate("Valid, with 95% intervals", summaries, {
      { "runs", cell("runs", number("%d")) },
      { "first try", cell("first", result_tables.format_rate) },
      { "after repair", cell("repaired", result_tables.format_rate) },
      { "at the end", cell("valid", result_tables.format_rate) },
      { "retries a run", cell("retries", number("%.2f")) },
    }),
  }
  local accuracy = tabulate("Right, of all runs", summaries, accuracy_columns(summaries))
  if accuracy.headings[2] then
    sections[2] = #accuracy.headings > math.max(5, #accuracy.rows) and transpose(accuracy) or accuracy
  end
  sections[#sections + 1] = tabulate("Tokens a run, retries included", summaries, {
    { "in", cell("input_tokens", result_tables.format_tokens) },
    { "of those, cached", cached_tokens },
    { "out", cell("output_tokens", result_tables.format_tokens) },
    { "cost a valid result", cell("cost_per_valid", number("%.3g")) },
  })
  sections[#sections + 1] = tabulate("Latency in ms: p50 / p95 / p99", summaries, {
    { "without retries", cell("first_latency", spread) },
    { "with retries", cell("latency", spread) },
    { "a valid result", cell("seconds_per_valid", milliseconds) },
    { "finished a second", cell("achieved_rate", number("%.4g")) },
  })
  return sections
end

--- Renders all tables as Markdown.
---@param summaries moonsieve.VariantSummary[]
---@return string
function result_tables.render_text(summaries)
  local parts = {}
  for index, section in ipairs(result_tables.build_tables(summaries)) do
    parts[index] = section.title .. "\n\n" .. markdown_table.render(section.headings, section.rows)
  end
  return table.concat(parts, "\n\n")
end

return result_tables
