-- Runs make with `cc` posing as GCC 15, and returns its output.
local function build_with_old_compiler()
  local compiler = "cc -U__clang__ -U__GNUC__ -D__GNUC__=15"
  local pipe = assert(io.popen(("MAKEFLAGS= make -s CC='%s' all 2>&1; echo status $?"):format(compiler)))
  local output = pipe:read("*a")
  pipe:close()
  return output
end

describe("the build #unsanitized", function()
  it("stops at an older compiler, and names the versions that it requires", function()
    local output = build_with_old_compiler()
    assert.matches("requires GCC 16 or clang 22", output, 1, true)
    assert.matches("status 2", output, 1, true)
  end)
end)
