--- Implements a command's SCHEMA argument and its options.
local limit_option = require("moonsieve.cli.support.limit_option")
local schema_loader = require("moonsieve.schema.load")

local schema_argument = {}

--- Adds SCHEMA, `--draft`, `--no-formats` and `--limit` to `parser`.
---@param parser any argparse's
function schema_argument.configure_parser(parser)
  parser:argument("schema", "A JSON Schema file."):argname("SCHEMA")
  parser:option("--draft", "The draft of a schema without $schema."):choices({ "2020-12", "2019-09", "7", "6", "4" })
  parser:flag("--no-formats", "Do not assert `format`.")
  limit_option.configure_parser(parser, { "depth", "reply_bytes", "schema_bytes", "issues", "work" })
end

--- Compiles the schema file in `args`, and raises on failure.
---@param args table
---@param options moonsieve.SchemaOptions more options; this table is filled in
---@return moonsieve.Schema
function schema_argument.load_schema(args, options)
  options.draft, options.formats, options.limits = args.draft, not args.no_formats, args.limit
  return (assert(schema_loader.load_file(args.schema, options)))
end

return schema_argument
