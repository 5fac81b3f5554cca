local dependency_order = require("spec.support.dependency_order")
local files = require("moonsieve.util.files")

local RANKS = dependency_order.read_ranks("### C")
local PATHS = dependency_order.list_files("core", "*.[ch]")

-- Returns the row of the table that covers the file at `path`.
local function get_row_name(path)
  return (files.get_directory(path):gsub("^(core/bindings/lua/).*", "%1NAME"))
end

local function is_allowed(source_path, target_path)
  if files.get_directory(source_path) == files.get_directory(target_path) then
    return true
  end
  local source, target = get_row_name(source_path), get_row_name(target_path)
  return source ~= "core/http" and RANKS[target] < RANKS[source]
end

-- Each edge is { source = path, target = path }.
local function find_violations(edges)
  assert.is_true(#edges > #PATHS, "the search found too few dependencies")
  local violations = {}
  for _, edge in ipairs(edges) do
    if not is_allowed(edge.source, edge.target) then
      table.insert(violations, ("%s -> %s %s"):format(edge.source, edge.target, edge.symbol or ""))
    end
  end
  return violations
end

local function read_include_edges()
  local edges = {}
  for _, path in ipairs(PATHS) do
    for header in assert(files.read(path)):gmatch('#%s*include%s*"(.-)"') do
      local directory = header == "moonsieve.h" and "core/include/" or "core/"
      table.insert(edges, { source = path, target = directory .. header })
    end
  end
  return edges
end

-- A header can declare a function that a later directory defines, which only the object files show.
local function read_symbol_edges()
  local objects = {}
  for _, path in ipairs(dependency_order.list_files("core", "*.c")) do
    table.insert(objects, (path:gsub("c$", "o")))
  end
  local command = 'cd "$MOONSIEVE_BUILD/obj" && nm -A -P -g ' .. table.concat(objects, " ")
  local definitions, edges = {}, {}
  for _, line in ipairs(dependency_order.read_output_lines(command)) do
    local path, symbol, kind = line:match("^(%S+): ([mM][sS][vV]_%S+) (%a)")
    if kind == "U" then
      table.insert(edges, { source = path, symbol = symbol })
    elseif kind then
      definitions[symbol] = path
    end
  end
  for _, edge in ipairs(edges) do
    edge.target = assert(definitions[edge.symbol], edge.symbol)
  end
  return edges
end

describe("the C sources", function()
  it("lie in exactly the directories that docs/architecture.md lists", function()
    local expected, actual = {}, {}
    for name in pairs(RANKS) do
      expected[name] = true
    end
    for _, path in ipairs(PATHS) do
      actual[get_row_name(path)] = true
    end
    assert.same(expected, actual)
  end)

  it("include headers only from earlier directories", function()
    assert.same({}, find_violations(read_include_edges()))
  end)

  it("link only to symbols of earlier directories", function()
    assert.same({}, find_violations(read_symbol_edges()))
  end)

  it("have at most 20 modules in a directory", function()
    assert.same({}, dependency_order.find_oversized_directories(PATHS))
  end)
end)
