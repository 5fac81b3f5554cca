--- Renders Markdown tables with aligned columns, so that they are also readable on a terminal.
local utf8 = require("moonsieve.util.utf8")

local markdown_table = {}

--- Renders `headings` and `rows`.
---@param headings string[]
---@param rows string[][]
---@return string
function markdown_table.render(headings, rows)
  local grid, widths = {}, {}
  for number = 0, #rows do
    grid[number] = {}
    for column, cell in ipairs(rows[number] or headings) do
      cell = cell:gsub("%c", " "):gsub("|", "\\|")
      grid[number][column], widths[column] = cell, math.max(widths[column] or 1, utf8.count_characters(cell))
    end
  end
  local lines, rule = {}, {}
  for number = 0, #rows do
    for column, cell in ipairs(grid[number]) do
      grid[number][column], rule[column] =
        cell .. (" "):rep(widths[column] - utf8.count_characters(cell)), ("-"):rep(widths[column])
    end
    lines[#lines + 1] = "| " .. table.concat(grid[number], " | ") .. " |"
    lines[#lines + 1] = number == 0 and "|-" .. table.concat(rule, "-|-") .. "-|" or nil
  end
  return table.concat(lines, "\n")
end

return markdown_table
