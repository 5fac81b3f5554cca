local dependency_order = require("spec.support.dependency_order")
local files = require("moonsieve.util.files")
local module_graph = require("spec.support.module_graph")

local RANKS = dependency_order.read_ranks("### Lua")
local FACADES = dependency_order.read_ranks("### Lazy facades")
local PATHS = dependency_order.list_files("lua/moonsieve", "*.lua")

local SOURCES, C_MODULES = {}, {}
for _, path in ipairs(PATHS) do
  SOURCES[module_graph.get_module_name(path)] = assert(files.read(path))
end
for _, path in ipairs(dependency_order.list_files("lua/meta", "*.lua")) do
  C_MODULES["moonsieve." .. path:match("([^/]*)%.lua$")] = true
end

local function format_edge(edge)
  return (("%s -> %s"):format(edge.source, edge.target):gsub("moonsieve%.", ""))
end

-- Returns the row of the table that covers the module `name`.
local function get_row_name(name)
  local package_name = name:match("^moonsieve%.([%w_]+)") or "init"
  return RANKS[package_name] and package_name or package_name .. ".lua"
end

local EDGES, FACADE_EDGES = {}, {}
for _, edge in ipairs(module_graph.read_edges(SOURCES)) do
  if edge.is_lazy and FACADES[format_edge(edge)] then
    FACADE_EDGES[format_edge(edge)] = true
  elseif not C_MODULES[edge.target] then
    table.insert(EDGES, edge)
  end
end

local function find_edges(is_violation)
  assert.is_true(#EDGES > #PATHS, "the search found too few dependencies")
  local violations = {}
  for _, edge in ipairs(EDGES) do
    if is_violation(edge) then
      table.insert(violations, format_edge(edge))
    end
  end
  return violations
end

local function find_modules(is_violation)
  local violations = {}
  for name, text in pairs(SOURCES) do
    if is_violation(text) then
      table.insert(violations, name)
    end
  end
  return violations
end

local function get_key_set(map)
  local set = {}
  for key in pairs(map) do
    set[key] = true
  end
  return set
end

describe("the Lua modules", function()
  it("lie in exactly the packages that docs/architecture.md lists", function()
    local actual = {}
    for _, path in ipairs(PATHS) do
      actual[path:match("^lua/moonsieve/([^/]+)")] = true
    end
    assert.same(get_key_set(RANKS), actual)
  end)

  it("name only modules that exist", function()
    local violations = find_edges(function(edge)
      return not SOURCES[edge.target]
    end)
    assert.same({}, violations)
  end)

  it("require only their own package and earlier ones", function()
    local violations = find_edges(function(edge)
      local source, target = get_row_name(edge.source), get_row_name(edge.target)
      return source ~= target and RANKS[target] >= RANKS[source]
    end)
    assert.same({}, violations)
  end)

  it("have every lazy facade that docs/architecture.md lists", function()
    assert.same(get_key_set(FACADES), FACADE_EDGES)
  end)

  it("form no cycle", function()
    assert.is_nil(module_graph.find_cycle(EDGES))
  end)

  it("number at most 20 in a directory", function()
    assert.same({}, dependency_order.find_oversized_directories(PATHS))
  end)

  it("start with a comment", function()
    local violations = find_modules(function(text)
      return not text:find("^%-%-%- [^@%s]")
    end)
    assert.same({}, violations)
  end)

  it("do not return a function", function()
    local violations = find_modules(function(text)
      local name = text:match("\nreturn ([%w_]+)")
      return name == "function" or (name and text:find("\nlocal function " .. name .. "%("))
    end)
    assert.same({}, violations)
  end)
end)

describe("module_graph.read_edges", function()
  for _, case in ipairs({
    { "a top-level require", 'local b = require("moonsieve.x.b")', false },
    { "a require without parentheses", "local b = require 'moonsieve.x.b'", false },
    { "a require inside a function", '  return require("moonsieve.x.b").run()', true },
    { "an entry of a lazy table", '  run = { "moonsieve.x.b", "run" },', true },
    { "a concatenated name", '  local b = require("moonsieve.x." .. name)', true },
  }) do
    it("finds " .. case[1], function()
      local edges = module_graph.read_edges({ ["moonsieve.a"] = case[2], ["moonsieve.x.b"] = "" })
      assert.same({ { source = "moonsieve.a", target = "moonsieve.x.b", is_lazy = case[3] } }, edges)
    end)
  end

  it("ignores a comment", function()
    assert.same({}, module_graph.read_edges({ ["moonsieve.a"] = '-- require("moonsieve.b")' }))
  end)
end)

describe("module_graph.find_cycle", function()
  local function create_edges(text)
    local edges = {}
    for source, target in text:gmatch("(%a)>(%a)") do
      table.insert(edges, { source = source, target = target })
    end
    return edges
  end

  it("names the modules of a cycle", function()
    assert.equal("b -> c -> b", module_graph.find_cycle(create_edges("a>b b>c c>b")))
  end)

  it("accepts two paths to one module", function()
    assert.is_nil(module_graph.find_cycle(create_edges("a>b a>c b>d c>d")))
  end)
end)
