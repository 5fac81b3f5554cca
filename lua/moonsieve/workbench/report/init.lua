--- Renders evaluations and recordings as one HTML page, without scripts or external resources.
local create_element = require("moonsieve.workbench.report.html").create_element
local result_tables = require("moonsieve.workbench.eval.result_tables")
local scatter_plot = require("moonsieve.workbench.report.scatter")
local utf8 = require("moonsieve.util.utf8")

local html_report = {}

local COLOURS = 8
local MOST_FAULTS = 15
local LONGEST_REPLY = 2000

local HEAD = [[
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>moonsieve report</title>
<style>
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5b6575; --rule: #dde1e8; --paper: #fff; --tint: #f4f6f9 }
@media (prefers-color-scheme: dark) {
  :root { --ink: #e6e9ef; --soft: #a0a9b8; --rule: #353c49; --paper: #161a22; --tint: #1f2530 }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 64rem;
  margin: 0 auto; padding: 1.5rem 1rem 3rem; overflow-wrap: break-word }
h1 { font-size: 1.1rem; color: var(--soft); margin: 0 }
h2 { font-size: 1.7rem; margin: 1.5rem 0 0; border-bottom: 2px solid var(--ink) }
h3 { font-size: 1.05rem; margin: 2rem 0 .4rem }
p { color: var(--soft); margin: .3rem 0 }
.scroll { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .35rem 1rem .35rem 0; border-bottom: 1px solid var(--rule) }
th { font-size: .85rem; color: var(--soft); font-weight: 600 }
td:first-child { max-width: 22rem }
.figures td + td { white-space: nowrap }
.c0 { --c: #2563c9 } .c1 { --c: #c2560c } .c2 { --c: #14825c } .c3 { --c: #9340c4 }
.c4 { --c: #c42f57 } .c5 { --c: #0e7f96 } .c6 { --c: #857012 } .c7 { --c: #667085 }
.badge { display: inline-block; min-width: 20px; border-radius: 10px; margin-right: .4rem; background: var(--c);
  color: #fff; font: 600 12px/20px system-ui, sans-serif; text-align: center }
.meter { width: 30%; min-width: 8rem; white-space: nowrap }
.bar { display: inline-block; height: .8rem; margin-right: .5rem; border-radius: 2px; background: var(--c, #c42f57) }
.count { display: inline-block; margin-right: .9rem; white-space: nowrap }
.chart { display: flex; flex-wrap: wrap; gap: 1rem }
.chart svg { flex: 3 1 28rem; min-width: 0; max-width: 46rem }
.chart ol { flex: 1 1 14rem; min-width: 0; list-style: none; padding: 0 }
.chart li { margin-bottom: .5rem }
svg text { fill: var(--soft); font-size: 12px; text-anchor: middle }
svg .left { text-anchor: end } svg .number { fill: #fff; font-weight: 600 } svg circle { fill: var(--c) }
.grid { stroke: var(--rule) } .whisker, .leader { stroke: var(--c); fill: none; stroke-width: 1.5 }
.leader { stroke-dasharray: 2 2 }
svg .moved circle { fill: var(--paper); stroke: var(--c) } svg .moved .number { fill: var(--c) }
pre { background: var(--tint); padding: .5rem; margin: .3rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
</style>
]]

---@param index integer
---@return string
local function colour(index)
  return "c" .. (index - 1) % COLOURS
end

---@param index integer
---@return moonsieve.Markup
local function badge(index)
  return create_element("span", { class = "badge " .. colour(index), index })
end

---@param value number
---@param most number
---@param label string
---@param class? string
---@return moonsieve.Markup
local function meter(value, most, label, class)
  local style = ("width:%.1f%%"):format(most > 0 and 70 * value / most or 0)
  return create_element(
    "td",
    { class = "meter", create_element("span", { class = "bar " .. (class or ""), style = style }), label }
  )
end

---@param headings string[]
---@param rows moonsieve.Markup[][] cells
---@param class? string
---@return moonsieve.Markup
local function grid(headings, rows, class)
  local head = {}
  for index, heading in ipairs(headings) do
    head[index] = create_element("th", { heading })
  end
  local lines = { class = class, create_element("tr", head) }
  for index, row in ipairs(rows) do
    lines[index + 1] = create_element("tr", row)
  end
  return create_element("div", { class = "scroll", create_element("table", lines) })
end

---@param summaries moonsieve.VariantSummary[]
---@return moonsieve.Markup
local function validity_chart(summaries)
  local legend = {}
  for index, summary in ipairs(summaries) do
    legend[index] = create_element("li", { badge(index), summary.name })
  end
  return create_element(
    "div",
    { class = "chart", scatter_plot.render_plot(summaries, colour), create_element("ol", legend) }
  )
end

---@param summaries moonsieve.VariantSummary[]
---@return moonsieve.Markup
local function token_chart(summaries)
  local rows = {}
  for index, summary in ipairs(summaries) do
    rows[index] = { create_element("td", { badge(index), summary.name }) }
  end
  for _, key in ipairs({ "output_tokens", "input_tokens" }) do
    local most = 0
    for _, summary in ipairs(summaries) do
      most = math.max(most, summary[key])
    end
    for index, summary in ipairs(summaries) do
      table.insert(
        rows[index],
        meter(summary[key], most, result_tables.format_tokens(summary[key], summary), colour(index))
      )
    end
  end
  return grid({ "variant", "output, a run", "input, a run" }, rows)
end

--- Refusals and wrong values, added up over the variants.
---@param summaries moonsieve.VariantSummary[]
---@return table[]
local function failures(summaries)
  local list, by_key = {}, {}
  local function add(index, fault)
    local key = (fault.path or "") .. "\n" .. fault.code
    local entry = by_key[key] or { key = key, fault = fault, total = 0, counts = {} }
    list[#list + 1], by_key[key] = not by_key[key] and entry or nil, entry
    entry.total = entry.total + fault.count
    table.insert(entry.counts, create_element("span", { class = "count", badge(index), fault.count }))
  end
  for index, summary in ipairs(summaries) do
    for _, fault in ipairs(summary.faults) do
      add(index, fault)
    end
    for path, rate in pairs(summary.fields) do
      if rate.hits < rate.of then
        add(index, { path = path, code = "not the expected value", count = rate.of - rate.hits })
      end
    end
  end
  table.sort(list, function(left, right)
    return left.total > right.total or (left.total == right.total and left.key < right.key)
  end)
  return list
end

---@param summaries moonsieve.VariantSummary[]
---@return moonsieve.Markup
local function failure_chart(summaries)
  local list, rows = failures(summaries), {}
  for place = 1, math.min(#list, MOST_FAULTS) do
    local entry = list[place]
    local fault = entry.fault
    local reply = type(fault.reply) == "string" and utf8.truncate(fault.reply, LONGEST_REPLY)
    local example = reply
      and create_element("details", {
        create_element("summary", { "example" }),
        create_element("p", { tostring(fault.message) }),
        create_element("pre", { reply }),
      })
    rows[place] = {
      create_element("td", { fault.path and create_element("code", { fault.path }) or "the whole reply" }),
      create_element("td", { fault.code, example or nil }),
      meter(entry.total, list[1].total, tostring(entry.total)),
      create_element("td", entry.counts),
    }
  end
  return rows[1] and grid({ "field", "fault", "times", "by variant" }, rows)
    or create_element("p", { "Nothing failed." })
end

---@param subject moonsieve.ReportSection
---@return moonsieve.Markup
local function section(subject)
  local summaries = subject.summaries
  local parts = {
    create_element("h2", { subject.policy }),
    create_element("p", { table.concat(subject.notes, " ") }),
    create_element("h3", { "Validity against latency" }),
    create_element("p", { "The share of runs that end valid, with its 95% interval. Up and to the left is better." }),
    create_element("p", { "A hollow number was moved off its point, because another covers it." }),
    validity_chart(summaries),
    create_element("h3", { "Tokens by variant" }),
    token_chart(summaries),
    create_element("h3", { "The fields that fail most" }),
    failure_chart(summaries),
  }
  for _, each in ipairs(result_tables.build_tables(summaries)) do
    local rows = {}
    for index, row in ipairs(each.rows) do
      rows[index] = {}
      for column, cell in ipairs(row) do
        rows[index][column] = create_element("td", { cell })
      end
    end
    table.insert(parts, create_element("h3", { each.title }))
    table.insert(parts, grid(each.headings, rows, "figures"))
  end
  return create_element("section", parts)
end

--- Returns the page with a section for each of `sections`.
---@param sections moonsieve.ReportSection[]
---@return string
function html_report.render_page(sections)
  local body = { create_element("h1", { "moonsieve report" }) }
  for index, subject in ipairs(sections) do
    body[index + 1] = section(subject)
  end
  return HEAD .. create_element("body", body).markup .. "\n</html>"
end

return html_report
