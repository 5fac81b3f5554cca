--- The command at each default limit and one past it, under the caps of its specs.
local limit_cases = require("spec.support.limit_cases")

local function cell(case, amount)
  local result = limit_cases.run_case(case, amount, "/usr/bin/time -q -f '%U %S %M'")
  local user, system, kibibytes = result.stderr:match("(%S+) (%S+) (%S+)\n$")
  return ("exit %d, %.2f s, %.0f MB"):format(result.status, user + system, kibibytes / 1000)
end

print(("\nCPU time and peak memory, with the address space capped at %d MiB.\n"):format(limit_cases.MEMORY_MIB))
print("| Limit | Command | At the limit | One past it |\n|---|---|---|---|")
for _, case in ipairs(limit_cases.list) do
  local row = "| `%s`, %d | `%s` | %s | %s |"
  print(row:format(case.limit, case.default, case.arguments, cell(case, case.default), cell(case, case.default + 1)))
end
