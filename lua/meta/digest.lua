---@meta moonsieve.digest
-- luacheck: no unused
--- SHA-256, as 64 hexadecimal digits.
local digest = {}

---@class moonsieve.Digest
local Digest = {}

---@param text string
---@return string
function digest.of(text) end

--- HMAC-SHA-256.
---@param key string
---@param text string
---@return string
function digest.compute_hmac(key, text) end

--- 32 random bytes from the operating system.
---@return string
function digest.generate_key() end

--- A digest of text that arrives in pieces.
---@return moonsieve.Digest
function digest.new() end

---@param text string
---@return moonsieve.Digest self
function Digest:add(text) end

--- The digest cannot be used after this.
---@return string
function Digest:finish() end

return digest
