--- `moonsieve convert`: converts a document to another format.
local console = require("moonsieve.terminal.console")
local convert = require("moonsieve.convert")
local files = require("moonsieve.util.files")
local limit_option = require("moonsieve.cli.support.limit_option")
local output_files = require("moonsieve.cli.support.output_files")
local utf8 = require("moonsieve.util.utf8")

local command = {}

local BYTE_ORDER_MARK = utf8.BYTE_ORDER_MARK

--- Adds the command's arguments and options to `parser`.
---@param parser any argparse's
function command.configure_parser(parser)
  parser:description("Rewrite a document as JSON, TOON, pairs or rows, keeping its key order and digits.")
  parser:argument("file", "The document; standard input if absent."):argname("FILE"):args("?")
  parser:option("--from", "Its format, if the file's extension does not say."):argname("F")
  parser:option("--to", "The format to write. By default JSON becomes TOON, and the others JSON."):argname("F")
  parser:option("--delimiter", "comma, tab or pipe for TOON; pipe, semicolon or newline for pairs."):argname("D")
  parser:option("--indent", "Spaces for each level of TOON (2) or JSON (minified)."):argname("N"):convert(tonumber)
  parser:flag("--no-strict", "Read TOON with wrong counts, uneven indentation or repeated keys.")
  parser:flag("--stats", "Print the tokens saved to standard error.")
  parser:option("-o --output", "Write to this file, whose extension can stand for --to."):argname("FILE")
  limit_option.configure_parser(parser, { "depth", "reply_bytes" })
end

---@param path string?
---@return string?
local function format_of(path)
  local extension = path and path:lower():match("%.(%a+)$")
  return extension and convert.is_builtin_format(extension) and extension or nil
end

---@param args table
---@return string? from
---@return string? to
local function direction(args)
  local from, to = args.from or format_of(args.file), args.to or format_of(args.output)
  from = from or to and (to == "json" and "toon" or "json")
  return from, to or (from == "json" and "toon" or "json")
end

---@param before integer
---@param after integer
---@return string
local function saving(before, after)
  local share = before > 0 and math.abs(before - after) / before * 100 or 0
  return ("%d %s (%.0f%%)"):format(math.abs(before - after), after <= before and "saved" or "more", share)
end

--- Indented JSON flatters any other format, so minified JSON is counted too.
---@param source string
---@param result string
---@param options moonsieve.ConvertOptions
local function print_stats(source, result, options)
  local tokens = require("moonsieve.tokens")
  local before, after = tokens.count(source), tokens.count(result)
  local line = "tokens (%s): %d as %s, %d as %s: %s"
  console.write_message(line:format(tokens.label(), before, options.from, after, options.to, saving(before, after)))
  if options.from == "json" and options.to ~= "json" then
    local minify = { from = "json", to = "json", limits = options.limits }
    local minified = tokens.count(assert(convert.convert(source, minify)))
    console.write_message(("against minified json, %d: %s"):format(minified, saving(minified, after)))
  end
end

--- Runs the command with the parsed `args`.
---@param args table
function command.run(args)
  local from, to = direction(args)
  local options = {
    from = from,
    to = to,
    delimiter = args.delimiter == "\\t" and "tab" or args.delimiter,
    indent = args.indent,
    strict = not args.no_strict,
    limits = args.limit,
  }
  console.assert_usage(from, "give --from or --to, or a file named .json, .toon, .pairs or .rows")
  local misuse = convert.find_usage_error(from, to, options)
  console.assert_usage(not misuse, "%s", misuse)
  local source = assert(files.read(args.file or "-", limit_option.get_max_reply_bytes(args)))
  -- files.read has removed the byte-order mark. A second one is content, which the reader would take for the first.
  source = source:sub(1, #BYTE_ORDER_MARK) == BYTE_ORDER_MARK and BYTE_ORDER_MARK .. source or source
  local result, err = convert.convert(source, options)
  if err and err.line then
    err.message = ("%s:%d:%d: %s"):format(files.get_display_name(args.file), err.line, err.column, err.message)
  end
  output_files.write_result(args.output, assert(result, err))
  if args.stats then
    print_stats(source, result --[[@as string]], options)
  end
end

return command
