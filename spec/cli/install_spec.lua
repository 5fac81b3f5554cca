local cli = require("spec.support.cli")
local temp_files = require("spec.support.temp_files")

local function run(script, options)
  local result = cli.run_shell(script, options)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

describe("make install #unsanitized", function()
  local prefix, stage = temp_files.create_directory() .. "/with space", temp_files.create_directory()
  local make = ("make -s BUILD=%s PREFIX=%s "):format(
    temp_files.quote_for_shell(os.getenv("MOONSIEVE_BUILD")),
    temp_files.quote_for_shell(prefix)
  )
  local at = { env = { P = prefix, MAKEFLAGS = false } }

  lazy_setup(function()
    run(make .. "install", at)
  end)

  it("gives a command that runs anywhere with no environment", function()
    local reply = [[{category: "Bug", priority: "low", summary: "Slow", tags: []}]]
    local script = 'cd / && env -i "$P/bin/moonsieve" parse "$P/share/moonsieve/schemas/ticket.v1.json"'
    assert.matches('"category":"bug"', run(script, { env = at.env, stdin = reply }))
  end)

  it("gives shipped policies that find their schemas", function()
    local recording = ("replay/%s/spec/demo/ticket.jsonl"):format(require("moonsieve.system").cwd())
    local input = require("moonsieve.recording").read(recording:sub(#"replay/" + 1))
    local _, record = input()
    local script = 'cd / && env -i "$P/bin/moonsieve" run "$P/share/moonsieve/policies/ticket.lua" --model '
    local output = run(script .. temp_files.quote_for_shell(recording), { env = at.env, stdin = record.input })
    assert.same(record.value, require("moonsieve").json.decode(output))
  end)

  it("gives libraries that the C example builds against through pkg-config", function()
    local page = temp_files.read("docs/c-api.md")
    local folder = temp_files.create_directory({ ["example.c"] = page:match("```c\n(.-)```") })
    local build = 'export PKG_CONFIG_PATH="$P/lib/pkgconfig"; eval cc -Wall -Werror example.c %s && %s ./a.out'
    for _, how in ipairs({
      { "$(pkg-config --cflags --libs moonsieve)", 'LD_LIBRARY_PATH="$P/lib"' },
      { "$(pkg-config --static --cflags --libs moonsieve | sed s/-lmoonsieve/-l:libmoonsieve.a/)", "" },
    }) do
      assert.equal(page:match("```text\n(.-)```"), run(build:format(unpack(how)), { env = at.env, cwd = folder }))
    end
  end)

  it("exports only what the header declares, and needs no libcurl", function()
    local header = temp_files.read(prefix .. "/include/moonsieve.h")
    for name in run('nm -D --defined-only "$P/lib/libmoonsieve.so"', at):gmatch("(%S+)\n") do
      assert.matches(name .. "(", header, 1, true)
    end
    assert.not_matches("curl", run('ldd "$P/lib/libmoonsieve.so" "$P/lib/lua/5.1/moonsieve/core.so"', at))
  end)

  it("stages the same files under DESTDIR, and make uninstall removes them all", function()
    run(make .. "install DESTDIR=" .. stage, at)
    run(('diff -r "$P" "%s$P"'):format(stage), at)
    run(make .. "uninstall DESTDIR=" .. stage, at)
    assert.equal("", run("find " .. stage .. " ! -type d"))
  end)
end)
