---@meta moonsieve.editline
-- luacheck: no unused
local editline = {}

---@class moonsieve.Editor
local Editor = {}

--- `complete` gets the text before the cursor, and gives text to insert and a list to show. Without it Tab is a tab.
---@param prompt string
---@param complete? fun(before: string): string?, string?
---@return string? line
---@return boolean? interrupted true after Ctrl-C, false at the end of input
function Editor:read(prompt, complete) end

---@param line string
function Editor:remember(line) end

---@param path string
function Editor:load_history(path) end

---@param path string
function Editor:save_history(path) end

--- An editor on standard input and standard error. From now on Ctrl-C does not end the process.
---@return moonsieve.Editor
function editline.open() end

--- Calls `body`. Ctrl-C goes to the handler that was in place, and raises in Lua code that still runs on after it.
---@param body function
---@return any ...
function editline.guard(body, ...) end

return editline
