--- Reads tiktoken rank files, which have one line for each token: its bytes in base64, and its rank.
local base64 = require("moonsieve.util.base64")
local byte_pair_merge = require("moonsieve.tokens.merge")
local core = require("moonsieve.core")
local errors = require("moonsieve.util.errors")
local files = require("moonsieve.util.files")

local rank_file = {}

---@class moonsieve.TokenCounter
---@field name string
---@field count fun(text: string): integer? nil for text that is not UTF-8

local PARTS = {
  -- Unicode's White_Space, which PCRE2's own \s is not quite.
  space = "[\\t-\\r\\x{85}\\p{Z}]",
  solid = "[^\\t-\\r\\x{85}\\p{Z}]",
  mark = "[^\\t-\\r\\x{85}\\p{Z}\\p{L}\\p{N}]",
  lead = "[^\\r\\n\\p{L}\\p{N}]",
  upper = "[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}]",
  lower = "[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}]",
  ending = "(?:'(?:[sdmt]|ll|ve|re))",
}
local GPT2 = "<ending>| ?\\p{L}+| ?\\p{N}+| ?<mark>+|<space>++\\z|<space>+(?!<solid>)|<space>"

-- A rank file does not say how its encoding splits text, but the number of its tokens says which encoding it is.
local ENCODINGS = {
  [199998] = {
    name = "o200k_base",
    pattern = "<lead>?(?:<upper>*<lower>+)(?i:<ending>)?|<lead>?<upper>+<lower>*(?i:<ending>)?|\\p{N}{1,3}"
      .. "| ?<mark>+[\\r\\n/]*|<space>*[\\r\\n]+|<space>+(?!<solid>)|<space>+",
  },
  [100256] = {
    name = "cl100k_base",
    pattern = "(?i:<ending>)|<lead>?+\\p{L}+|\\p{N}{1,3}| ?<mark>+[\\r\\n]*|<space>++\\z|<space>*[\\r\\n]"
      .. "|<space>+(?!<solid>)|<space>",
  },
  [50280] = { name = "p50k_base", pattern = GPT2 },
  [50256] = { name = "r50k_base", pattern = GPT2 },
}

---@param path string
---@return table<string, integer>? ranks
---@return integer|moonsieve.Error|nil size or the error
local function read_ranks(path)
  local lines, err = files.iterate_lines(path)
  if not lines then
    return nil, err
  end
  local ranks, size = {}, 0
  for number, line in lines do
    local digits, rank = line:match("^([A-Za-z0-9+/]+)=* (%d+)%s*$")
    if not digits then
      return nil, errors.new("file", ("%s:%d: expected a token in base64 and its rank"):format(path, number))
    end
    ranks[base64.decode(digits)], size = tonumber(rank), size + 1
  end
  return ranks, size
end

--- Returns an exact token counter for the file `path`. `pattern` splits text, and is required for an unknown encoding.
---@param path string
---@param pattern string?
---@return moonsieve.TokenCounter?
---@return moonsieve.Error?
function rank_file.load_counter(path, pattern)
  local ranks, size = read_ranks(path)
  if not ranks then
    return nil, size --[[@as moonsieve.Error]]
  end
  local known = not pattern and ENCODINGS[size]
  if not (known or pattern) then
    local message = "%s: no known encoding has %d tokens; give its splitting pattern to tokens.use"
    return nil, errors.new("file", message:format(path, size))
  end
  local split = core.splitter(known and known.pattern:gsub("<(%a+)>", PARTS) or pattern --[[@as string]])
  if not split then
    return nil, errors.new("usage", "the splitting pattern is not a valid regular expression")
  end
  return {
    name = known and known.name or path:match("[^/]*$"),
    count = function(text)
      local pieces, count = split(text), 0
      for _, piece in ipairs(pieces or {}) do
        count = count + (ranks[piece] and 1 or byte_pair_merge.count_tokens(piece, ranks))
      end
      return pieces and count
    end,
  }
end

return rank_file
