--- Implements counters and histograms, and renders them as Prometheus text. An update is one addition under a
--- precomputed key.
local backend = require("moonsieve.telemetry.backend")
local digest = require("moonsieve.digest")
local hex = require("moonsieve.util.hex")

local metric_registry = {}

local MAX_SERIES, MAX_LABELS = 1000, 6
local NONE = {}
local OVERFLOW = "other"
local ESCAPES = { ["\\"] = "\\\\", ['"'] = '\\"', ["\n"] = "\\n" }
local SERIES_NAME = "^metric\n([^\n]*)\n(.*)$"

---@type moonsieve.Metric[]
local families = {}
local totals

--- nginx hashes a key byte by byte at each update, so a series counts under a short one, which its name leads to.
---@param name string
---@return string key
local function enrol(name)
  local key = digest.of(name):sub(1, 16):gsub("..", hex.decode_byte)
  totals = totals or backend.get_counters()
  totals:set(name, key)
  return key
end

---@class moonsieve.Series
---@field key string
---@field bounds number[]
---@field [integer] string a histogram's key for each bucket
local Series = {}
Series.__index = Series

--- Adds `amount` to a counter.
---@param amount number
function Series:add(amount)
  totals:incr(self.key, amount, 0)
end

--- Recursive because LuaJIT will not compile a request's handler straight through a loop.
---@param bounds number[]
---@param value number
---@param bucket integer
---@return integer
local function bucket_of(bounds, value, bucket)
  if value > (bounds[bucket] or math.huge) then
    return bucket_of(bounds, value, bucket + 1)
  end
  return bucket
end

--- Adds `value` to a histogram.
---@param value number
function Series:observe(value)
  totals:incr(self[bucket_of(self.bounds, value, 1)], 1, 0)
  totals:incr(self.key, value, 0)
end

---@class moonsieve.Metric
---@field name string
---@field type "counter"|"gauge"|"histogram"
---@field help string
---@field labels string[]
---@field bounds? number[]
---@field dividend? string the counters that a gauge divides
---@field divisor? string
---@field tree table series by label value, always MAX_LABELS deep
---@field count integer
---@field overflow? moonsieve.Series
local Metric = {}
Metric.__index = Metric

---@param metric moonsieve.Metric
---@param values any[]
---@return moonsieve.Series
local function new_series(metric, values)
  local labels = {}
  for index, name in ipairs(metric.labels) do
    if values[index] then
      labels[#labels + 1] = ('%s="%s"'):format(name, (tostring(values[index]):gsub('[\\"\n]', ESCAPES)))
    end
  end
  local key = enrol(("metric\n%s\n%s"):format(metric.name, table.concat(labels, ",")))
  local series = { key = key, bounds = metric.bounds }
  for bucket = 1, metric.bounds and #metric.bounds + 1 or 0 do
    series[bucket] = key .. bucket
  end
  return setmetatable(series, Series)
end

---@param metric moonsieve.Metric
---@param values any[]
---@return moonsieve.Series
local function admit(metric, values)
  if metric.count >= MAX_SERIES then
    for index = 1, #metric.labels do
      values[index] = OVERFLOW
    end
    metric.overflow = metric.overflow or new_series(metric, values)
    return metric.overflow
  end
  local node, series = metric.tree, new_series(metric, values)
  for index = 1, MAX_LABELS do
    local value = values[index] or false
    node[value] = node[value] or (index == MAX_LABELS and series or {})
    node = node[value]
  end
  metric.count = metric.count + 1
  return series
end

--- Returns the series with these label values. A nil value omits its label.
---@return moonsieve.Series
function Metric:get_series(first, second, third, fourth, fifth, sixth)
  local node = ((self.tree[first or false] or NONE)[second or false] or NONE)[third or false] or NONE
  local series = ((node[fourth or false] or NONE)[fifth or false] or NONE)[sixth or false]
  return series or admit(self, { first, second, third, fourth, fifth, sixth })
end

---@param metric table
---@return moonsieve.Metric
local function declare(metric)
  metric.name, metric.tree, metric.count = "moonsieve_" .. metric.name, {}, 0
  families[#families + 1] = setmetatable(metric, Metric)
  return metric
end

--- Declares the counter `moonsieve_NAME` with the label names `labels`.
---@param name string
---@param labels string[]
---@param help string
---@return moonsieve.Metric
function metric_registry.create_counter(name, labels, help)
  return declare({ type = "counter", name = name, labels = labels, help = help })
end

--- Declares the histogram `moonsieve_NAME` with the label names `labels`.
---@param name string
---@param labels string[]
---@param bounds number[] the buckets' upper bounds, rising
---@param help string
---@return moonsieve.Metric
function metric_registry.create_histogram(name, labels, bounds, help)
  return declare({ type = "histogram", name = name, labels = labels, bounds = bounds, help = help })
end

--- Declares a gauge that divides the counter `dividend` by `divisor`, series by series, when the metrics are rendered.
---@param name string
---@param dividend moonsieve.Metric
---@param divisor moonsieve.Metric with the same labels
---@param help string
function metric_registry.declare_ratio(name, dividend, divisor, help)
  declare({ type = "gauge", name = name, dividend = dividend.name, divisor = divisor.name, help = help })
end

---@return table<string, table<string, string>> keys by metric, then by labels
local function list_series()
  totals = totals or backend.get_counters()
  local keys = {}
  for _, entry in ipairs(totals:get_keys(0)) do
    local name, labels = entry:match(SERIES_NAME)
    if name then
      keys[name] = keys[name] or {}
      keys[name][labels] = totals:get(entry)
    end
  end
  return keys
end

---@param key string?
---@return number
local function total(key)
  return key and totals:get(key) or 0
end

---@param name string
---@param labels string
---@param value number
---@return string
local function sample(name, labels, value)
  return ("%s%s %.15g"):format(name, labels == "" and "" or "{" .. labels .. "}", value)
end

---@param lines string[]
---@param metric moonsieve.Metric
---@param labels string
---@param key string
local function write_histogram(lines, metric, labels, key)
  local count, before = 0, labels == "" and "" or labels .. ","
  for bucket = 1, #metric.bounds + 1 do
    count = count + total(key .. bucket)
    local bound = ('%sle="%s"'):format(before, metric.bounds[bucket] or "+Inf")
    lines[#lines + 1] = sample(metric.name .. "_bucket", bound, count)
  end
  lines[#lines + 1] = sample(metric.name .. "_sum", labels, total(key))
  lines[#lines + 1] = sample(metric.name .. "_count", labels, count)
end

--- Renders all metrics.
---@return string text in the Prometheus exposition format
function metric_registry.render()
  local all, lines = list_series(), {}
  for _, metric in ipairs(families) do
    local keys = all[metric.dividend or metric.name] or {}
    lines[#lines + 1] = ("# HELP %s %s\n# TYPE %s %s"):format(metric.name, metric.help, metric.name, metric.type)
    for _, labels in ipairs(require("moonsieve.json").keys(keys)) do
      local divisor = metric.divisor and total((all[metric.divisor] or {})[labels]) or 1
      if metric.bounds then
        write_histogram(lines, metric, labels, keys[labels])
      elseif divisor > 0 then
        lines[#lines + 1] = sample(metric.name, labels, total(keys[labels]) / divisor)
      end
    end
  end
  return table.concat(lines, "\n") .. "\n"
end

return metric_registry
