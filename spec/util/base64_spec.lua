local base64 = require("moonsieve.util.base64")
local mime = require("mime")

local SIZES = { 1, 2, 3, 4, 767, 768, 769, 5000 }

local function create_bytes(size)
  local bytes = {}
  for index = 1, size do
    bytes[index] = string.char(index * 37 % 256)
  end
  return table.concat(bytes)
end

describe("base64", function()
  it("encodes the empty string as itself", function()
    assert.equal("", base64.encode(""))
  end)

  for _, size in ipairs(SIZES) do
    local bytes = create_bytes(size)

    it(("encodes %d bytes as LuaSocket does"):format(size), function()
      assert.equal((mime.b64(bytes)), base64.encode(bytes))
    end)

    it(("decodes LuaSocket's encoding of %d bytes"):format(size), function()
      assert.equal(bytes, base64.decode((mime.b64(bytes):gsub("=", ""))))
    end)
  end
end)
