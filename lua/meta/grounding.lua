---@meta moonsieve.grounding
-- luacheck: no unused
--- An index of an input's phrases, amounts and dates. A failure gives nil, the error's kind and its message.
local grounding = {}

--- A search gives the first and last byte position of each occurrence, from 1 and in order, in one flat list.
---@class moonsieve.GroundingIndex
local Index = {}

--- Text that is a JSON object or array is searched by its keys, strings and numbers.
---@param text string
---@return moonsieve.GroundingIndex?, string? kind, string? message
function grounding.index_text(text) end

--- A position in this index counts from the start of the string or number that holds it.
---@param strings string[]
---@param numbers string[] as JSON writes them
---@return moonsieve.GroundingIndex?, string? kind, string? message
function grounding.index_values(strings, numbers) end

---@param phrase string
---@return integer[]? spans, string? kind, string? message
function Index:find_phrase(phrase) end

---@param number string as JSON writes it
---@param scale_exponent integer the amount is `number` divided by ten to this power
---@return integer[]? spans, string? kind, string? message
function Index:find_amount(number, scale_exponent) end

---@param date string YYYY-MM-DD
---@param order? "dmy"|"mdy"
---@return integer[]? spans, string? kind, string? message
function Index:find_date(date, order) end

--- Frees its memory, which the garbage collector cannot see.
function Index:close() end

return grounding
