local sieve = require("moonsieve")

describe("case folding", function()
  for _, case in ipairs({
    { "Straße", "STRASSE" },
    { "οδός", "ΟΔΌΣ" },
    { "հայ", "ՀԱՅ" },
    { "ștefan", "ȘTEFAN" },
    { "đà nẵng", "ĐÀ NẴNG" },
    { "final", "ﬁNAL" },
    { "ⱥ", "Ⱥ" },
    { "i̇zmir", "İZMIR" },
  }) do
    local name, spelling = case[1], case[2]

    it(("reads %s as the member and the key %s"):format(spelling, name), function()
      local schema = assert(sieve.schema({ properties = { [name] = { enum = { name } } }, required = { name } }))
      assert.same({ [name] = name }, (schema:parse(('{"%s": "%s"}'):format(spelling, spelling))))
    end)

    it(("grounds %s in %s"):format(name, spelling), function()
      assert.same({}, (sieve.checks.grounded({ "name" }).check({ name = name }, spelling)))
    end)
  end

  it("refuses a spelling that two members fold to", function()
    assert.is_nil((sieve.schema({ enum = { "Maße", "Masse" } }):parse('"MASSE"')))
  end)

  it("takes names whose folding is three times their size", function()
    for _, count in ipairs({ 16, 64, 128, 256 }) do
      local name = ("ΐ"):rep(count - 1)
      local properties = { [name .. "a"] = { enum = { name .. "a" } } }
      local schema = assert(sieve.schema({ type = "object", properties = properties, required = { name .. "a" } }))
      local stream = schema:stream({ bare = true })
      assert(stream:feed(('{"%sA": "%sA"}'):format(name, name)))
      assert.same({ [name .. "a"] = name .. "a" }, (stream:finish("stop")))
    end
  end)
end)
