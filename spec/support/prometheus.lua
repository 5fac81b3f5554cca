--- Parses Prometheus text.
local prometheus = {}

--- Returns the sum of the samples of `moonsieve_NAME` that have `labels`, or nil if there is none.
function prometheus.sum_samples(text, name, labels)
  local sum
  for found, written, value in text:gmatch("\nmoonsieve_([%w_]+)([^\n]*) (%S+)") do
    local matches = found == name
    for label, wanted in pairs(labels or {}) do
      matches = matches and written:gsub("^{", ","):find((',%s="%s"'):format(label, wanted), 1, true)
    end
    sum = matches and (sum or 0) + tonumber(value) or sum
  end
  return sum
end

return prometheus
