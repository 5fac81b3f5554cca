local cli = require("spec.support.cli")
local digest = require("moonsieve.digest")

describe("digest", function()
  it("gives the published SHA-256 values", function()
    assert.equal("e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855", digest.of(""))
    assert.equal("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad", digest.of("abc"))
    assert.equal("cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0", digest.of(("a"):rep(1000000)))
  end)

  it("does not depend on where the text is cut", function()
    local text = ("0123456789\255"):rep(20)
    for cut = 0, #text do
      assert.equal(digest.of(text), digest.new():add(text:sub(1, cut)):add(text:sub(cut + 1)):finish())
    end
  end)
end)

describe("digest.compute_hmac", function()
  for _, key_size in ipairs({ 1, 64, 65 }) do
    it(("agrees with OpenSSL for a key of %d bytes"):format(key_size), function()
      local key = ("k"):rep(key_size)
      local expected =
        cli.run_shell("openssl dgst -sha256 -r -hmac " .. key, { stdin = "some\0text" }).stdout:match("%x+")
      assert.equal(expected, digest.compute_hmac(key, "some\0text"))
    end)
  end
end)
