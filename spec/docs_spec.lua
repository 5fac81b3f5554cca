-- Runs the manual's examples. A page's Lua blocks share one environment; one marked "fragment" is only compiled.
local cli = require("spec.support.cli")
local files = require("moonsieve.util.files")
local system = require("moonsieve.system")
local temp_files = require("spec.support.temp_files")

local pages = { "README.md" }
for _, name in ipairs(system.list("docs")) do
  pages[#pages + 1] = name:find("%.md$") and "docs/" .. name or nil
end

local function blocks_of(text)
  local list, open, number = {}, nil, 0
  for line in text:gmatch("(.-)\n") do
    number = number + 1
    local fence, label = line:match("^(```+)(.*)")
    if open and fence == open.fence and label == "" then
      list[#list + 1], open = open, nil
    elseif open then
      open.text = open.text .. line .. "\n"
    elseif fence then
      open = { fence = fence, label = label, line = number, text = "" }
    end
  end
  return list
end

-- Each command runs where the checkout's files can be seen, but what it writes does not land there.
local function run_console(block, folder)
  for command, shown in (block.text:gsub("\\\n", "") .. "$ "):gsub("\n%$ ", "\n\0$ "):gmatch("%$ ([^\n]+)\n([^%z]*)") do
    local env = { PATH = files.get_directory(cli.path) .. ":" .. os.getenv("PATH") }
    assert.equal(shown, cli.run_shell("exec 2>&1; " .. command, { env = env, cwd = folder }).stdout, command)
  end
end

for _, page in ipairs(pages) do
  describe(page, function()
    local text = temp_files.read(page)

    it("has examples that run as shown", function()
      local environment, folder =
        setmetatable({ sieve = require("moonsieve") }, { __index = _G }), temp_files.create_directory()
      assert.equal(0, cli.run_shell('ln -s "$PWD"/* ' .. folder).status)
      local chunk = {}
      for _, block in ipairs(blocks_of(text)) do
        if block.label == "console" then
          run_console(block, folder)
        elseif block.label == "lua" then
          chunk[#chunk + 1] = block.text:gsub("\nreturn ", "\nlocal _ = "):gsub("^return ", "local _ = ")
        elseif block.label == "lua fragment" then
          assert(loadstring(block.text, ("=%s, block at line %d"):format(page, block.line)))
        end
      end
      setfenv(assert(loadstring(table.concat(chunk), "=the Lua blocks of " .. page)), environment)()
    end)

    it("links only to files that exist", function()
      for target in text:gsub("```.-```", ""):gsub("`.-`", ""):gmatch("%]%(([^)#:]+)[)#]") do
        assert.is_table(system.stat(files.get_directory(page) .. "/" .. target), target)
      end
    end)
  end)
end
