-- Reads a dependency order from its table in docs/architecture.md, and lists the source files that it governs.
local files = require("moonsieve.util.files")

local dependency_order = { MAX_MODULE_COUNT = 20 }

-- Maps each name in the first column of the table under `heading` to the number of its row.
function dependency_order.read_ranks(heading)
  local page = assert(files.read("docs/architecture.md"))
  local _, heading_end = assert(page:find("\n" .. heading .. "\n", 1, true))
  local ranks, row_count = {}, 0
  for cell in page:match("\n(|.-\n)\n", heading_end):gmatch("|([^|\n]*)|[^\n]*\n") do
    row_count = row_count + 1
    for name in cell:gmatch("`(.-)`") do
      ranks[name] = row_count
    end
  end
  return ranks
end

-- Returns the lines that a shell command prints.
function dependency_order.read_output_lines(command)
  local pipe, lines = assert(io.popen(command)), {}
  for line in pipe:lines() do
    table.insert(lines, line)
  end
  pipe:close()
  return lines
end

-- Returns the sorted paths of the files under `root` whose names match `glob`.
function dependency_order.list_files(root, glob)
  return dependency_order.read_output_lines(("find %s -name '%s' | sort"):format(root, glob))
end

-- Maps each directory with more than MAX_MODULE_COUNT modules to its count. Files that differ only in their extension
-- are one module.
function dependency_order.find_oversized_directories(paths)
  local counts, is_counted, oversized = {}, {}, {}
  for _, path in ipairs(paths) do
    local module, directory = path:match("^((.*)/[^/]*)%.%w+$")
    if not is_counted[module] then
      is_counted[module] = true
      counts[directory] = (counts[directory] or 0) + 1
    end
    if counts[directory] > dependency_order.MAX_MODULE_COUNT then
      oversized[directory] = counts[directory]
    end
  end
  return oversized
end

return dependency_order
