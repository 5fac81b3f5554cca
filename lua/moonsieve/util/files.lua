--- Reads and writes users' files, where the path "-" is standard input.
local errors = require("moonsieve.util.errors")
local utf8 = require("moonsieve.util.utf8")

local files = {}

local BOM = utf8.BYTE_ORDER_MARK
local LONGEST_TEXT = 64 * 2 ^ 20

---@param path string
---@return string
local function name_of(path)
  return path == "-" and "standard input" or path
end

---@param verb string
---@param path string
---@param message string?
---@return nil, moonsieve.Error
local function failure(verb, path, message)
  local cause = tostring(message):gsub(".*: ", "")
  return nil, errors.new("file", ("cannot %s %s: %s"):format(verb, name_of(path), cause))
end

--- A path that holds NUL would be cut there, and name another file.
---@param path string
---@param mode string
---@return file*?, string?
local function open(path, mode)
  if path:find("\0", 1, true) then
    return nil, "its name holds a NUL byte"
  end
  return io.open(path, mode)
end

--- Opens a file and gives its bytes piece by piece, without a byte-order mark.
---@param path string
---@param before_read? fun(file: file*): boolean
---@return (fun(): string?, moonsieve.Error?)? next_piece
---@return moonsieve.Error? err
local function pieces(path, before_read)
  local file, unopened = io.stdin, nil ---@type file*?, string?
  if path ~= "-" then
    file, unopened = open(path, "rb")
  end
  if not file then
    return failure("read", path, unopened)
  end
  local read_some = require("moonsieve.system").read_some
  local first = ""
  local unreadable
  repeat
    local piece
    piece, unreadable = read_some(file)
    first = first .. (piece or "")
  until not piece or piece == "" or #first > #BOM or first ~= BOM:sub(1, #first)
  if unreadable or first:find("^\255\254") or first:find("^\254\255") then
    return failure("read", path, unreadable or "it is UTF-16; save it as UTF-8")
  end
  local held = first:sub(1, #BOM) == BOM and first:sub(#BOM + 1) or first ---@type string?
  return function()
    local piece, message = held, nil
    if not piece and (not before_read or before_read(file)) then
      piece, message = read_some(file)
    end
    held = (piece or "") == "" and "" or nil
    if held and file ~= io.stdin and io.type(file) == "file" then
      file:close()
    end
    if message then
      return failure("read", path, message)
    end
    return piece ~= "" and piece or nil
  end
end

--- Returns the text of `path` without a byte-order mark. With `max_bytes`, reading stops soon after that many bytes, so
--- that the caller's parser refuses the text. Without it, more than 64 MiB is an error.
---@param path string
---@param max_bytes? integer
---@return string? text
---@return moonsieve.Error? err
function files.read(path, max_bytes)
  local next_piece, err = pieces(path)
  if not next_piece then
    return nil, err
  end
  local parts, size = {}, 0
  repeat
    local piece, unreadable = next_piece()
    if unreadable then
      return nil, unreadable
    end
    parts[#parts + 1], size = piece, size + #(piece or "")
  until not piece or size > (max_bytes or LONGEST_TEXT)
  if not max_bytes and size > LONGEST_TEXT then
    return nil, errors.new("limit", ("%s passes the limit of %d bytes"):format(name_of(path), LONGEST_TEXT))
  end
  return table.concat(parts)
end

---@param line string
---@return boolean
local function is_blank(line)
  return (line:byte(1) or 32) <= 32 and not line:find("[^ \t\r]")
end

--- Returns an iterator over the number and text of each non-blank line. A line of more than `max_bytes` bytes is
--- truncated soon after that many, so that the caller's parser refuses it. The iterator raises on a read error and on a
--- line that may never end.
---@param path string
---@param max_bytes? integer 64 MiB unless given
---@param before_read? fun(file: file*): boolean may wait for more of a pipe, which a read would block on; false ends it
---@return (fun(): integer?, string)? lines
---@return moonsieve.Error? err
function files.iterate_lines(path, max_bytes, before_read)
  local next_piece, err = pieces(path, before_read)
  if not next_piece then
    return nil, err
  end
  max_bytes = max_bytes or LONGEST_TEXT
  local piece, from, number = "", 1, 0
  local unfinished ---@type integer? the bytes that have been read of a line that was cut

  --- Reads on to the end of the line, or past a size. With `parts`, it keeps what it reads.
  ---@param size integer
  ---@param largest number
  ---@param parts string[]?
  ---@return boolean at_end of the file
  local function read_on(size, largest, parts)
    local more, newline = "", nil ---@type string?, integer?
    -- The one byte more may be the CR of a line end.
    while more and not newline and size <= largest + 1 do
      local unreadable
      more, unreadable = next_piece()
      assert(not unreadable, unreadable)
      newline = more and more:find("\n", 1, true)
      if more and parts then
        parts[#parts + 1] = more:sub(1, (newline or 0) - 1)
      end
      size = size + #(more or "")
    end
    piece, from = newline and more or "", (newline or 0) + 1
    unfinished = more and not newline and size or nil
    return not more
  end

  local function skip_rest()
    local status = require("moonsieve.system").stat(path == "-" and "/dev/stdin" or path)
    local largest = status and status.type == "file" and math.huge or math.max(max_bytes, LONGEST_TEXT)
    read_on(unfinished --[[@as integer]], largest)
    if unfinished then
      local message = "stopped reading %s: line %d passes the limit of %d bytes, and may never end"
      error(errors.new("limit", message:format(name_of(path), number, max_bytes)), 0)
    end
  end

  return function()
    while true do
      if unfinished then
        skip_rest()
      end
      local newline = piece:find("\n", from, true)
      local line
      if newline then
        line, from = piece:sub(from, newline - 1), newline + 1
      else
        local parts = { piece:sub(from) }
        local at_end = read_on(#parts[1], max_bytes, parts)
        line = table.concat(parts)
        if at_end and line == "" then
          return nil, ""
        end
      end
      number = number + 1
      if unfinished or not is_blank(line) then
        return number, line:byte(-1) == 13 and line:sub(1, -2) or line
      end
    end
  end
end

--- Replaces the contents of `path` with `text`.
---@param path string
---@param text string
---@return true?
---@return moonsieve.Error? err
function files.write(path, text)
  local file, message = open(path, "wb")
  if file then
    local _, unwritten = file:write(text)
    local _, unclosed = file:close()
    message = unwritten or unclosed
  end
  if message then
    return failure("write", path, message)
  end
  return true
end

--- Returns the name of `path` in a source position such as `NAME:LINE:COLUMN`. nil and "-" are `<stdin>`.
---@param path string?
---@return string
function files.get_display_name(path)
  return (path or "-") == "-" and "<stdin>" or path --[[@as string]]
end

--- Returns the directory part of `path`, or "." if it has none.
---@param path string
---@return string
function files.get_directory(path)
  local folder = path:match("^(.*)/")
  return folder == "" and "/" or folder or "."
end

--- Returns `path` resolved against the directory `directory`. An absolute path is returned unchanged.
---@param directory string?
---@param path string
---@return string
function files.resolve_path(directory, path)
  return (not directory or directory == "." or path:sub(1, 1) == "/") and path or directory .. "/" .. path
end

return files
