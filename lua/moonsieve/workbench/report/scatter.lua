--- Plots validity against p95 latency as SVG.
local create_element = require("moonsieve.workbench.report.html").create_element
local result_tables = require("moonsieve.workbench.eval.result_tables")

local scatter_plot = {}

local WIDTH, HEIGHT = 640, 340
local LEFT, RIGHT, TOP, BOTTOM = 56, 616, 20, 292
local RADIUS = 10
local MOST_TICKS = 6

--- The distance between ticks: 1, 2 or 5 times a power of ten.
---@param span number
---@return number
local function tick_step(span)
  local power = 10 ^ math.floor(math.log10(span / MOST_TICKS))
  for _, factor in ipairs({ 1, 2, 5 }) do
    if span / (power * factor) <= MOST_TICKS then
      return power * factor
    end
  end
  return power * 10
end

---@param summaries moonsieve.VariantSummary[]
---@param chart table gets the grid and its labels
---@return fun(seconds: number): number x
---@return fun(rate: number): number y
local function add_axes(summaries, chart)
  local slowest, lowest = 1e-4, 0.9
  for _, summary in ipairs(summaries) do
    slowest, lowest = math.max(slowest, summary.latency.p95), math.min(lowest, summary.valid.low)
  end
  local x_step, y_step = tick_step(slowest), tick_step(1 - lowest)
  local x_ticks, y_ticks = math.ceil(slowest * 1.02 / x_step), math.ceil((1 - lowest) / y_step - 1e-9)
  local function x(seconds)
    return LEFT + (RIGHT - LEFT) * seconds / (x_ticks * x_step)
  end
  local function y(rate)
    return TOP + (BOTTOM - TOP) * (1 - rate) / (y_ticks * y_step)
  end
  for tick = 0, x_ticks do
    local at, label = x(tick * x_step), slowest < 1 and tick * x_step * 1e3 or tick * x_step
    table.insert(chart, create_element("line", { class = "grid", x1 = at, x2 = at, y1 = TOP, y2 = BOTTOM }))
    table.insert(chart, create_element("text", { x = at, y = BOTTOM + 20, label }))
  end
  for tick = 0, y_ticks do
    local at = y(1 - tick * y_step)
    table.insert(chart, create_element("line", { class = "grid", x1 = LEFT, x2 = RIGHT, y1 = at, y2 = at }))
    local label = ("%.0f%%"):format(math.abs(100 - tick * y_step * 100))
    table.insert(chart, create_element("text", { class = "left", x = LEFT - 14, y = at + 4, label }))
  end
  local unit = slowest < 1 and "milliseconds" or "seconds"
  table.insert(
    chart,
    create_element("text", { x = (LEFT + RIGHT) / 2, y = HEIGHT - 6, "p95 latency with retries, " .. unit })
  )
  return x, y
end

--- The nearest place above or below a point where its number does not cover another.
---@param x number
---@param y number
---@param taken number[][]
---@return number y
local function free_place(x, y, taken)
  local moved, direction = true, y < (TOP + BOTTOM) / 2 and 1 or -1
  while moved do
    moved = false
    for _, other in ipairs(taken) do
      if math.abs(other[1] - x) < 2 * RADIUS and math.abs(other[2] - y) < 2 * RADIUS then
        y, moved = other[2] + direction * (2 * RADIUS + 1), true
      end
    end
  end
  taken[#taken + 1] = { x, y }
  return y
end

--- Returns the plot with a point for each of `summaries`.
---@param summaries moonsieve.VariantSummary[]
---@param get_color_class fun(index: integer): string a variant's class
---@return moonsieve.Markup
function scatter_plot.render_plot(summaries, get_color_class)
  local chart =
    { viewBox = ("0 0 %d %d"):format(WIDTH, HEIGHT), role = "img", ["aria-label"] = "Validity against latency" }
  local x, y = add_axes(summaries, chart)
  local taken, badges = {}, {}
  for index, summary in ipairs(summaries) do
    local valid, at = summary.valid, x(summary.latency.p95)
    local place = free_place(at, y(valid.rate), taken)
    local whisker = ("M%.1f %.1fh8m-4 0V%.1fm-4 0h8"):format(at - 4, y(valid.low), y(valid.high))
    table.insert(chart, create_element("path", { class = "whisker " .. get_color_class(index), d = whisker }))
    local leader = ("M%.1f %.1fV%.1f"):format(at, y(valid.rate), place)
    table.insert(chart, create_element("path", { class = "leader " .. get_color_class(index), d = leader }))
    table.insert(
      chart,
      create_element("circle", { class = get_color_class(index), cx = at, cy = y(valid.rate), r = 3 })
    )
    badges[index] = create_element("g", {
      class = get_color_class(index) .. (place ~= y(valid.rate) and " moved" or ""),
      create_element(
        "title",
        { ("%s: %s valid, p95 %.3g s"):format(summary.name, result_tables.format_rate(valid), summary.latency.p95) }
      ),
      create_element("circle", { cx = at, cy = place, r = RADIUS }),
      create_element("text", { class = "number", x = at, y = place + 4, index }),
    })
  end
  table.insert(chart, create_element("g", badges))
  return create_element("svg", chart)
end

return scatter_plot
