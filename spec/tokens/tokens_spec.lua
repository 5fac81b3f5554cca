local byte_pair_merge = require("moonsieve.tokens.merge")
local cli = require("spec.support.cli")
local temp_files = require("spec.support.temp_files")
local tokens = require("moonsieve.tokens")

-- a, b, space, "ab", "bb", " ab", "abab"
local RANKS = "YQ== 0\nYg== 1\nIA== 2\nYWI= 4\nYmI= 3\nIGFi 5\nYWJhYg== 6\n"

describe("token counts", function()
  it("merge the lowest rank first, within each piece", function()
    local counter = assert(tokens.load(temp_files.create_file(RANKS), " ?[a-z]+"))
    for text, count in pairs({ [""] = 0, ab = 1, abb = 2, ababab = 2, ["ab ab ba"] = 5, abba = 3 }) do
      assert.equal(count, counter.count(text), text)
    end
    assert.is_nil(counter.count("a\255"))
  end)

  it("merge as the plain quadratic method does", function()
    math.randomseed(1)
    local function word(length)
      return (("."):rep(length):gsub(".", function()
        return string.char(math.random(97, 99))
      end))
    end
    for _ = 1, 200 do
      local ranks, piece, parts = {}, word(math.random(1, 40)), {}
      for rank = 1, 30 do
        ranks[word(math.random(2, 4))] = rank
      end
      for letter in piece:gmatch(".") do
        parts[#parts + 1] = letter
      end
      repeat
        local best, least = nil, math.huge
        for index = 1, #parts - 1 do
          local rank = ranks[parts[index] .. parts[index + 1]] or math.huge
          best, least = rank < least and index or best, math.min(rank, least)
        end
        if best then
          parts[best] = parts[best] .. table.remove(parts, best + 1)
        end
      until not best
      assert.equal(#parts, byte_pair_merge.count_tokens(piece, ranks), piece)
    end
  end)

  it("read a rank file with a byte-order mark, CRLF and blank lines", function()
    local saved = "\239\187\191" .. RANKS:gsub("\n", "\r\n\r\n")
    assert.equal(2, assert(tokens.load(temp_files.create_file(saved), ".+")).count("ababab"))
  end)

  it("refuse a file that is not a known encoding's ranks", function()
    assert.matches(":2: expected a token", select(2, tokens.load(temp_files.create_file("YQ== 0\n{}"))).message)
    assert.matches("no known encoding has 7 tokens", select(2, tokens.load(temp_files.create_file(RANKS))).message)
    assert.equal("usage", select(2, tokens.load(temp_files.create_file(RANKS), "(")).kind)
  end)

  it("are labelled as estimates without a usable rank file", function()
    local function lint(ranks)
      return cli.run({ "lint" }, { stdin = '{"type":"integer"}', env = { MOONSIEVE_TOKENS = ranks } }).stdout
    end
    assert.matches("tokens (estimated)", lint(false), nil, true)
    assert.matches(
      "estimated; MOONSIEVE_TOKENS: cannot read",
      lint(temp_files.create_directory() .. "/absent"),
      nil,
      true
    )
  end)

  it("are estimated close to o200k_base", function()
    -- The counts are tiktoken's.
    for text, count in pairs({
      ["The export button has done nothing since Tuesday's release, and we need the report by Friday."] = 19,
      ['{"id":123,"name":"Widget","score":0.82,"tags":["beta","ux"]}'] = 22,
    }) do
      assert.near(count, tokens.estimate(text), count * 0.12)
    end
  end)
end)
