---@meta moonsieve.core
-- luacheck: no unused args
--- The C core. Its callers have checked their arguments.
local core = {}

---@class moonsieve.Limits
---@field depth? integer
---@field reply_bytes? integer
---@field schema_bytes? integer
---@field issues? integer
---@field work? integer

core.version = ""
core.default_reply_bytes, core.default_schema_bytes = 0, 0
core.array_mt, core.number_mt, core.raw_mt = {}, {}, {}

---@type lightuserdata
core.null = nil

---@param text string
---@param ordered? boolean
---@param limits? moonsieve.Limits
---@param verbatim? boolean
---@param keep_digits? boolean
---@return any value, moonsieve.Error?, true? has_boxed_number only with `keep_digits`
function core.decode(text, ordered, limits, verbatim, keep_digits) end

---@param value any
---@param indent? integer
---@param schema? userdata
---@param limits? moonsieve.Limits
---@return string?, moonsieve.Error?
function core.encode(value, indent, schema, limits) end

---@param left any
---@param right any
---@return integer? order 0 when equal; for two numbers, the sign of their exact difference
---@return moonsieve.Error?
function core.compare(left, right) end

---@param text string
---@return userdata
function core.raw(text) end

---@param text string
---@param options table
---@return userdata?, moonsieve.Error?
function core.compile(text, options) end

---@param schema userdata
---@param text string
---@return true?, moonsieve.Error?
function core.check(schema, text) end

---@return lightuserdata address, lightuserdata workspace, userdata owner
function core.direct_check() end

---@param owner userdata
---@return nil, moonsieve.Error
function core.refusal(owner) end

---@param schema userdata
---@param value any
---@return true?, moonsieve.Error?
function core.validate(schema, value) end

---@param schema userdata
---@return any, moonsieve.Error?, boolean? has_boxed_number
function core.bundle(schema) end

--- A value without repairs comes alone.
---@param schema userdata
---@param text string
---@return any, any, string?
function core.parse(schema, text) end

---@param schema userdata
---@param text string
---@param format? integer
---@param finish? integer
---@param strict? boolean
---@param as_json? boolean
---@param keep_digits? boolean
---@return any, any, string?, true? has_boxed_number only with `keep_digits`
function core.parse_as(schema, text, format, finish, strict, as_json, keep_digits) end

---@param schema userdata
---@param value any
---@param strict? boolean
---@param untyped? boolean
---@param keep_digits? boolean
---@param tool_name? string restricts coercion as for that tool's arguments
---@return any, any
function core.coerce(schema, value, strict, untyped, keep_digits, tool_name) end

---@param schema userdata
---@param text string
---@param format integer
---@param finish integer
---@param strict? boolean
---@param tool_name string
---@return any, any
function core.parse_arguments(schema, text, format, finish, strict, tool_name) end

---@param schema userdata
---@param text string
---@return table[]?, any
function core.regions(schema, text) end

---@param schema userdata
---@param text string
---@param value any
---@param prose_first integer
---@param answer_first integer
---@param answer_last integer
---@param is_fenced boolean
---@param repeats_prompt? boolean
---@return true?, any
function core.check_prose(schema, text, value, prose_first, answer_first, answer_last, is_fenced, repeats_prompt) end

---@param schema userdata
---@param value any
---@return boolean
function core.is_template(schema, value) end

---@param schema userdata
---@param format integer
---@param strict? boolean
---@param bare? boolean
---@param wants_items any
---@param list? string
---@return userdata?, string?
function core.stream_new(schema, format, strict, bare, wants_items, list) end

---@return userdata filter
function core.create_reasoning_filter() end

---@param filter userdata
---@param text string
---@param offset integer the bytes of `text` that earlier calls consumed
---@param is_final boolean
---@return string? output
---@return any offset_or_error
---@return boolean voids_output the output of earlier calls was reasoning
---@return boolean has_removed
---@return boolean is_inside_block
function core.filter_reasoning(filter, text, offset, is_final) end

---@param stream userdata
---@param chunk string
---@return any[]? items, moonsieve.Error?
function core.stream_feed(stream, chunk) end

---@param stream userdata
---@param memo table
---@return any
function core.stream_partial(stream, memo) end

---@param stream userdata
---@param finish integer
---@return any[] items, any value, any outcome, string? format
function core.stream_finish(stream, finish) end

---@param stream userdata
---@return string
function core.stream_text(stream) end

--- Splits text into the matches of a PCRE2 pattern. Nil for a malformed pattern, and for text that is not UTF-8.
---@param pattern string
---@return (fun(text: string): string[]?)?
function core.splitter(pattern) end

--- After the limits come the source's format, indent and strictness, and the result's format, indent, delimiter,
--- header, compiled schema and whether to quote all text: as many of these as each function needs.
---@param text string
---@param limits table?
---@return any value, moonsieve.Error?
function core.decode_from(text, limits, ...) end

---@param value any
---@param limits table?
---@return string? text, moonsieve.Error?
function core.encode_to(value, limits, ...) end

---@param text string
---@param limits table?
---@return string? text, moonsieve.Error?
function core.convert(text, limits, ...) end

return core
