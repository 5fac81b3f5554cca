local cli = require("spec.support.cli")
local limit_cases = require("spec.support.limit_cases")
local temp_files = require("spec.support.temp_files")

local ANY = temp_files.create_file("true")

local function capped(script, mebibytes)
  local result = cli.run_shell(
    limit_cases.get_ulimit_command(mebibytes) .. script:gsub("moonsieve ", temp_files.quote_for_shell(cli.path) .. " ")
  )
  return result.status, result.stderr
end

describe("under a cap on memory and time #unsanitized", function()
  for _, case in ipairs(limit_cases.list) do
    it(("`%s` meets the default %s at %d"):format(case.arguments, case.limit, case.default), function()
      local within, past = limit_cases.run_case(case, case.default), limit_cases.run_case(case, case.default + 1)
      if case.limit == "issues" then
        assert.same({ 1, 1 }, { within.status, past.status })
        assert.matches("/a/99:", past.stderr)
        assert.not_matches("/a/100:", past.stderr)
      else
        assert.same({ 0, "", 1 }, { within.status, within.stderr, past.status })
        assert.matches(("limit of %d %%a+ %%(limits.%s%%)\n$"):format(case.default, case.limit), past.stderr)
      end
    end)
  end

  for _, words in ipairs({
    "parse ANY",
    "validate ANY",
    "validate ANY --jsonl",
    "validate - ANY",
    "convert --from toon",
    "lint",
    "report -",
    "run lua/policies/ticket.lua --model replay/none",
    "run lua/policies/ticket.lua --model replay/none --jsonl",
  }) do
    it(("`%s` refuses an endless line"):format(words), function()
      local status, message = capped("tr '\\0' ' ' </dev/zero | moonsieve " .. words:gsub("ANY", ANY))
      assert.equal(1, status)
      assert.matches("^[^\n]*passes the limit of %d+ bytes", message)
    end)
  end

  it("the lines after a long one are still checked", function()
    local blank = (" "):rep(300000)
    local path = temp_files.create_file(blank .. "x\n1\n" .. blank .. "\n[\n")
    for _, script in ipairs({ "moonsieve %s <" .. path, "cat " .. path .. " | moonsieve %s" }) do
      local _, message = capped(script:format("validate " .. ANY .. " --jsonl --limit reply_bytes=10"))
      assert.matches("^<stdin>:1: [^\n]*reply_bytes%)\n<stdin>:3: [^\n]*reply_bytes%)\n<stdin>:4:2: [^\n]*\n$", message)
    end
  end)

  it("running out of memory, in Lua or in C, is an error of one line", function()
    local path = temp_files.create_file("[" .. ("1,"):rep(2 ^ 23) .. "1]")
    for _, mebibytes in ipairs({ 32, 160 }) do
      for _, words in ipairs({ "parse " .. ANY, "convert --from json" }) do
        assert.same(
          { 2, "moonsieve: memory: out of memory\n" },
          { capped(("moonsieve %s <%s"):format(words, path), mebibytes) }
        )
      end
    end
  end)
end)
