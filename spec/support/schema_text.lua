--- Builds JSON Schema text that is written with single quotes.
local schema_text = {}

--- Converts the single quotes of `source` to double quotes.
function schema_text.to_json(source)
  return (source:gsub("'", '"'))
end

--- Returns an object schema with `properties`. `keywords` is more members, after a leading comma.
function schema_text.build_object(properties, keywords)
  return ("{'type':'object','properties':{%s}%s}"):format(properties, keywords or "")
end

--- A schema that lint has no findings for.
schema_text.LINT_FREE = schema_text.build_object(
  "'id':{'type':'integer','minimum':1},'day':{'type':'string','format':'date'},'x':false,"
    .. "'status':{'enum':['open','closed'],'default':'open','x-strict':true},"
    .. "'tags':{'type':'array','items':{'type':'string','maxLength':20},'maxItems':5}",
  ",'required':['id'],'additionalProperties':false"
)

return schema_text
