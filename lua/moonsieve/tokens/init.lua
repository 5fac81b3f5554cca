--- Counts tokens: exactly with a tiktoken rank file, and otherwise by an estimate that is labelled as one.
local arguments = require("moonsieve.util.arguments")

local tokens = { estimate = require("moonsieve.tokens.estimate").count_tokens }

---@type moonsieve.TokenCounter|false|nil false once it is known that there is none
local chosen
local label = "estimated"

--- Returns a token counter for the tiktoken rank file `path`.
---@param path string
---@param pattern string? how the encoding splits text; needed for any but OpenAI's
---@return moonsieve.TokenCounter?
---@return moonsieve.Error?
function tokens.load(path, pattern)
  arguments.check_type("tokens.load: path", path, "string")
  arguments.check_type("tokens.load: pattern", pattern, "string|nil")
  return require("moonsieve.tokens.ranks").load_counter(path, pattern)
end

--- Makes `count` use the rank file `path`.
---@param path string
---@param pattern string?
---@return true?
---@return moonsieve.Error?
function tokens.use(path, pattern)
  local counter, err = tokens.load(path, pattern)
  if not counter then
    return nil, err
  end
  chosen, label = counter, counter.name
  return true
end

---@return moonsieve.TokenCounter|false|nil
local function counter()
  if chosen == nil then
    chosen = false
    local path = os.getenv("MOONSIEVE_TOKENS")
    if path and path ~= "" then
      local _, err = tokens.use(path)
      label = err and ("estimated; MOONSIEVE_TOKENS: %s"):format(err.message) or label
    end
  end
  return chosen
end

--- Returns the number of tokens in `text`, and whether it is exact.
---@param text string
---@return integer count
---@return boolean exact
function tokens.count(text)
  arguments.check_type("tokens.count: text", text, "string")
  local exact = counter()
  local count = exact and exact.count(text) or nil
  return count or tokens.estimate(text), count ~= nil
end

--- Returns the label to print beside a count: the encoding's name, or "estimated".
---@return string
function tokens.label()
  counter()
  return label
end

return tokens
