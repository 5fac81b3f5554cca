--- Reads the dependencies between the library's Lua modules from their source text.
local module_graph = {}

--- Returns the name of the module at `path`, such as "moonsieve.json" for "lua/moonsieve/json/init.lua".
function module_graph.get_module_name(path)
  return (path:match("^lua/(.*)%.lua$"):gsub("/init$", ""):gsub("/", "."))
end

-- Any string that names a module counts, which covers lazy tables, conditional requires and nginx's configuration.
-- A required prefix, as in `require("moonsieve.x." .. name)`, stands for every module that starts with it.
local function find_targets(line, sources)
  local targets = {}
  for name in line:gmatch("[\"'](moonsieve%.[%w_.]*[%w_])[\"']") do
    table.insert(targets, name)
  end
  if line:find("require%s*%(?%s*[\"']moonsieve[\"']") then
    table.insert(targets, "moonsieve")
  end
  for prefix in line:gmatch("require%s*%(%s*[\"'](moonsieve[%w_.]*)[\"']%s*%.%.") do
    for name in pairs(sources) do
      if name:sub(1, #prefix) == prefix then
        table.insert(targets, name)
      end
    end
  end
  return targets
end

--- Returns the edges { source, target, is_lazy } of the modules in `sources`, which maps each name to its text. An edge
--- is lazy if it is inside a function or a table, where its line is indented.
function module_graph.read_edges(sources)
  local edges = {}
  for source, text in pairs(sources) do
    for line in text:gmatch("[^\n]+") do
      for _, target in ipairs(line:find("^%s*%-%-") and {} or find_targets(line, sources)) do
        table.insert(edges, { source = source, target = target, is_lazy = line:find("^%s") ~= nil })
      end
    end
  end
  return edges
end

--- Returns one cycle among `edges` as "a -> b -> a", or nil if there is none.
function module_graph.find_cycle(edges)
  local targets_by_source, stack, stack_indexes, is_finished = {}, {}, {}, {}
  for _, edge in ipairs(edges) do
    targets_by_source[edge.source] = targets_by_source[edge.source] or {}
    table.insert(targets_by_source[edge.source], edge.target)
  end

  local function search(name)
    if is_finished[name] then
      return nil
    elseif stack_indexes[name] then
      return table.concat(stack, " -> ", stack_indexes[name]) .. " -> " .. name
    end
    table.insert(stack, name)
    stack_indexes[name] = #stack
    for _, target in ipairs(targets_by_source[name] or {}) do
      local cycle = search(target)
      if cycle then
        return cycle
      end
    end
    table.remove(stack)
    is_finished[name] = true
  end

  for _, edge in ipairs(edges) do
    local cycle = search(edge.source)
    if cycle then
      return cycle
    end
  end
end

return module_graph
