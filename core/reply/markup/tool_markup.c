/* A leak is recognized by structure: a closing tag that nothing opened, or an argument that nothing closes. A tag that
 * is balanced, quoted, indented or set off by spaces is content. */
#include "reply/markup/tool_markup.h"
#include "base/simd_wide.h"
#include "reply/lexer/word_list.h"

constexpr int MAX_TAG_BYTES = 160;
constexpr int MAX_TRAILING_TAG_COUNT = 8;
constexpr int MIN_LEAK_BYTES = 5;

typedef enum tag_kind : uint8_t {
  NO_TAG,
  OTHER_TAG,
  GENERIC_CALL_TAG, /* a template's, whose name documents use too */
  OTHER_TOKEN,      /* such as <|im_end|> */
  TOOL_TOKEN,       /* such as <|tool_call_end|> */
  CALL_TAG,
  ARGUMENT_TAG
} tag_kind;

typedef struct markup_tag {
  tag_kind kind;
  bool is_closing;
  const char *start, *end;
  msv_span name;     /* without its namespace */
  msv_span argument; /* the name of the argument that the tag opens; empty if none */
} markup_tag;

/* A string value and its location. */
typedef struct string_context {
  msv_workspace *ws;
  const msv_schema *schema;
  msv_issue *issue;
  msv_span text, key;     /* `key` is that of the enclosing member, and may be empty */
  const msv_node *object; /* that has `key`; nullptr if unknown */
} string_context;

static size_t match_prefix(const char *at, const char *end, const char *prefix) {
  size_t size = strlen(prefix);
  return (size_t)(end - at) >= size && memcmp(at, prefix, size) == 0 ? size : 0;
}

static size_t match_bar(const char *at, const char *end) {
  return match_prefix(at, end, "|") + match_prefix(at, end, "｜");
}

static bool is_same_text(msv_span left, msv_span right) {
  return left.start < left.end && msv_span_get_size(left) == msv_span_get_size(right) &&
         memcmp(left.start, right.start, msv_span_get_size(left)) == 0;
}

static const char *skip_whitespace(const char *at, const char *end) {
  while (at < end && msv_is_one_of(*at, " \t\r\n"))
    at++;
  return at;
}

static const char *trim_whitespace(const char *start, const char *end) {
  while (end > start && msv_is_one_of(end[-1], " \t\r\n"))
    end--;
  return end;
}

static msv_span read_name(const char *start, const char *end) {
  const char *at = start;
  while (at < end && (msv_is_alphanumeric(*at) || msv_is_one_of(*at, "_-.") || ((*at & 0x80) && !match_bar(at, end))))
    at++;
  return (msv_span){start, at};
}

/* Reads <|name|> or <name|>. `name_start` is after the opening bar. */
static markup_tag read_token(const char *start, const char *name_start, const char *end) {
  msv_span name = read_name(name_start, end);
  name.end += name.end == name.start ? match_prefix(name.end, end, "\"") : 0;
  size_t bar_size = match_bar(name.end, end), size = msv_span_get_size(name);
  if (size == 0 || bar_size == 0 || !match_prefix(name.end + bar_size, end, ">"))
    return (markup_tag){};
  bool is_tool_token = *name.start == '"' || msv_contains_any_word(name.start, size, "tool|call|calls");
  return (markup_tag){is_tool_token ? TOOL_TOKEN : OTHER_TOKEN, true, start, name.end + bar_size + 1, name, {}};
}

/* Reads the name in <parameter name="x">, <parameter=x> or <arg_key>x. */
static msv_span read_argument_name(const markup_tag *tag, const char *end) {
  if (match_prefix(tag->name.start, end, "arg_key>"))
    return read_name(tag->end, end);
  const char *at = tag->name.end + match_prefix(tag->name.end, tag->end, " name");
  if (*at != '=' || tag->end[-2] == '/')
    return (msv_span){};
  msv_span name = read_name(at + 1 + msv_is_one_of(at[1], "\"'"), tag->end);
  return msv_is_one_of(*name.end, "\"'>") ? name : (msv_span){};
}

static tag_kind classify_tag_name(msv_span name) {
#define TAG(text, kind)                                                                                                \
  {                                                                                                                    \
    text, sizeof(text) - 1, kind                                                                                       \
  }
  static const struct {
    const char *text;
    size_t size;
    tag_kind kind;
  } TAGS[] = {
      TAG("parameter", ARGUMENT_TAG),    TAG("arg_key", ARGUMENT_TAG),        TAG("arg_value", ARGUMENT_TAG),
      TAG("invoke", CALL_TAG),           TAG("tool_call", CALL_TAG),          TAG("tool_calls", CALL_TAG),
      TAG("function_call", CALL_TAG),    TAG("function_calls", CALL_TAG),     TAG("tool_use", CALL_TAG),
      TAG("function", GENERIC_CALL_TAG), TAG("parameters", GENERIC_CALL_TAG), TAG("arguments", GENERIC_CALL_TAG),
      TAG("args", GENERIC_CALL_TAG),     TAG("json", GENERIC_CALL_TAG),
  };
#undef TAG
  for (size_t index = 0; index < MSV_ARRAY_LENGTH(TAGS); index++)
    if (TAGS[index].size == msv_span_get_size(name) && memcmp(TAGS[index].text, name.start, TAGS[index].size) == 0)
      return TAGS[index].kind;
  return OTHER_TAG;
}

/* `start` points at '<'. A closing tag at `text_end` may lack its '>', which a stop sequence or a parser removed. */
static markup_tag read_tag(const char *start, const char *text_end) {
  const char *end = text_end - start > MAX_TAG_BYTES ? start + MAX_TAG_BYTES : text_end;
  markup_tag tag = {.start = start, .is_closing = match_prefix(start, end, "</")};
  const char *at = start + 1 + tag.is_closing;
  at += match_prefix(at, end, "｜DSML｜") + match_prefix(at, end, "|DSML|");
  tag.name = read_name(at, end);
  if (match_bar(tag.name.end, end))
    return read_token(start, at + match_bar(at, end), end);
  if (match_prefix(tag.name.end, end, ":"))
    tag.name = read_name(tag.name.end + 1, end);
  if (tag.name.start == tag.name.end)
    return (markup_tag){};
  if (tag.name.end == end) {
    tag.end = end;
    tag.kind = tag.is_closing && end == text_end ? classify_tag_name(tag.name) : NO_TAG;
    return tag;
  }
  const char *bracket = memchr(tag.name.end, '>', (size_t)(end - tag.name.end));
  if (!bracket || (bracket > tag.name.end && (tag.is_closing || !msv_is_one_of(*tag.name.end, " =/"))))
    return (markup_tag){};
  tag.end = bracket + 1;
  tag.kind = classify_tag_name(tag.name);
  if (tag.kind == ARGUMENT_TAG && !tag.is_closing)
    tag.argument = read_argument_name(&tag, end);
  return tag;
}

static const char *find_angle_bracket(const char *at, const char *end) {
  return at < end ? memchr(at, '<', (size_t)(end - at)) : nullptr;
}

/* The tag that ends at text.end, or NO_TAG. */
static markup_tag read_last_tag(msv_span text) {
  bool may_end_tag = text.start < text.end && msv_is_one_of(text.end[-1], ">rely");
  for (const char *at = text.end; may_end_tag && at > text.start && text.end - at < MAX_TAG_BYTES;) {
    if (*--at == '<') {
      markup_tag tag = read_tag(at, text.end);
      return tag.end == text.end ? tag : (markup_tag){};
    }
    may_end_tag = !msv_is_one_of(*at, " \n");
  }
  return (markup_tag){};
}

static bool is_closing_markup(const markup_tag *tag, msv_span key) {
  return tag->kind && tag->is_closing && (tag->kind != OTHER_TAG || is_same_text(tag->name, key));
}

const char *msv_trim_closing_markup(msv_span text, msv_span key) {
  for (size_t count = 0; count < MAX_TRAILING_TAG_COUNT; count++) {
    markup_tag tag = read_last_tag((msv_span){text.start, trim_whitespace(text.start, text.end)});
    if (!is_closing_markup(&tag, key))
      break;
    text.end = trim_whitespace(text.start, tag.start);
  }
  return text.end;
}

/* Whether the character before `tag` shows it to be indented, a word of a sentence, or in a code span. */
static bool is_set_off(msv_span text, const markup_tag *tag) {
  bool follows_sentence = tag->start - text.start > 1 && tag->start[-1] == ' ' && msv_is_one_of(tag->start[-2], ".!?");
  return tag->start > text.start && msv_is_one_of(tag->start[-1], " \t`") && !(follows_sentence && tag->is_closing);
}

/* Whether `tag` starts or ends a string literal or a code span. */
static bool is_quoted(msv_span text, const markup_tag *tag) {
  if (text.end - tag->end > 1 && msv_is_one_of(*tag->end, "\"'`") && msv_is_one_of(tag->end[1], ")],;"))
    return true;
  if (tag->start == text.start || !msv_is_one_of(tag->start[-1], "\"'`"))
    return false;
  return tag->start[-1] == '`' || tag->start - 1 == text.start || msv_is_one_of(tag->start[-2], " \t\n([=") ||
         (tag->end < text.end && *tag->end == tag->start[-1]);
}

bool msv_has_markup_in_key(const msv_node *key) {
  msv_span text = {key->text, key->text + key->size};
  const char *position = find_angle_bracket(text.start, text.end);
  /* The end of an opening tag may have been taken for the end of the key. */
  bool starts_argument = position == text.start && (match_prefix(position, text.end, "<parameter=") ||
                                                    match_prefix(position, text.end, "<parameter name="));
  if (starts_argument && !memchr(position, '>', key->size))
    return true;
  for (size_t count = 0; position && count < MAX_TRAILING_TAG_COUNT;
       count++, position = find_angle_bracket(position + 1, text.end)) {
    markup_tag tag = read_tag(position, text.end);
    bool closes_one_word = tag.is_closing && tag.end == text.end && memchr(text.start, ' ', key->size) == position - 1;
    if (tag.kind < TOOL_TOKEN || (is_set_off(text, &tag) && !closes_one_word) || is_quoted(text, &tag))
      continue;
    /* A tokenizer's vocabulary has each tag as a key of its own. */
    if (tag.start > text.start || (tag.end < text.end && *tag.end != ' ') || tag.argument.start < tag.argument.end)
      return true;
  }
  return false;
}

/* Whether the schema declares `name` for some object, and the string's object lacks it. */
static bool is_missing_sibling(const string_context *context, msv_span name) {
  size_t size = msv_span_get_size(name);
  if (!context->object || size == 0)
    return false;
  msv_charge_work(context->ws, (context->object->size + context->schema->rule_count) / 8);
  return !msv_find_member_sized(context->object, name.start, size) &&
         msv_declares_property(context->schema, name.start, size);
}

/* Whether `text` has an opening or closing tag with the name of `tag`; for a token, any token. */
static bool contains_tag(msv_span text, const markup_tag *tag, bool is_closing) {
  for (const char *at = text.start; (at = find_angle_bracket(at, text.end)); at++) {
    markup_tag other = read_tag(at, text.end);
    if (tag->kind == TOOL_TOKEN ? match_bar(at + 1, text.end) > 0
                                : other.kind && other.is_closing == is_closing && is_same_text(other.name, tag->name))
      return true;
  }
  return false;
}

/* The string starts with the tag that opened its own value: `<arg_value>text`. */
static bool starts_with_opener(const string_context *context, const markup_tag *first) {
  if (!first->kind || first->start != skip_whitespace(context->text.start, context->text.end) ||
      first->end == context->text.end || *first->end == ' ')
    return false;
  if (first->kind == TOOL_TOKEN)
    return *first->name.start == '"';
  return first->kind == ARGUMENT_TAG && !first->is_closing &&
         (match_prefix(first->name.start, first->end, "arg_value>") || is_same_text(first->argument, context->key));
}

/* The first tag closes the value, and another argument or call follows: `text</parameter><parameter name="b">`. */
static bool has_argument_boundary(const string_context *context, const markup_tag *first) {
  msv_span text = context->text;
  if (!first->kind || !first->is_closing || (first->kind < TOOL_TOKEN && !is_same_text(first->name, context->key)))
    return false;
  const char *at = skip_whitespace(first->end, text.end);
  markup_tag next = at < text.end && *at == '<' ? read_tag(at, text.end) : (markup_tag){};
  if (!next.kind || is_quoted(text, first))
    return false;
  bool starts_line = memchr(first->end, '\n', (size_t)(at - first->end)) != nullptr;
  if (first->kind == TOOL_TOKEN)
    return next.kind == TOOL_TOKEN && !is_set_off(text, first) &&
           msv_contains_any_word(first->name.start, msv_span_get_size(first->name), "end");
  if (next.kind == ARGUMENT_TAG && !next.is_closing)
    return (!is_set_off(text, first) && !(starts_line && is_set_off(text, &next))) ||
           is_missing_sibling(context, next.argument);
  if (next.kind == CALL_TAG)
    return !is_set_off(text, first) || (starts_line && !is_set_off(text, &next));
  return !is_set_off(text, first) && !next.is_closing && is_missing_sibling(context, next.name);
}

/* The string ends with a closing tag that it did not open: `text</parameter>\n</invoke>`. */
static bool ends_with_unopened_closer(const string_context *context, const char *content_end) {
  msv_span text = context->text;
  const char *at = skip_whitespace(content_end, text.end);
  for (size_t index = 0; at < text.end; index++) {
    markup_tag tag = read_tag(at, trim_whitespace(at, text.end));
    at = skip_whitespace(tag.end, text.end);
    bool is_whole_string = index == 0 && content_end == text.start && at == text.end;
    if (is_whole_string || is_set_off(text, &tag) || is_quoted(text, &tag))
      return false;
    msv_span before = {text.start, tag.start};
    if (tag.kind >= TOOL_TOKEN ? !contains_tag(before, &tag, false)
                               : tag.kind != OTHER_TOKEN && !find_angle_bracket(text.start, content_end))
      return true;
  }
  return false;
}

/* The opening tag of an argument whose name contains `anchor`, or NO_TAG. */
static markup_tag read_argument_opener(msv_span text, const char *anchor) {
  constexpr int MAX_PREFIX_BYTES = 16;
  if (!match_prefix(anchor, text.end, "parameter") && !match_prefix(anchor, text.end, "_key>"))
    return (markup_tag){};
  for (const char *at = anchor; at > text.start && anchor - at < MAX_PREFIX_BYTES && at[-1] != ' ';) {
    if (*--at == '<') {
      markup_tag tag = read_tag(at, text.end);
      return tag.argument.start < tag.argument.end ? tag : (markup_tag){};
    }
  }
  return (markup_tag){};
}

/* Source code has many '<', so the search is for the rarer "p...m" of "parameter" and "_...>" of "arg_key>". */
constexpr int ANCHOR_DISTANCE = 4;
#define ANCHOR_FLAGS(left, right) ((((left) == 'p') & ((right) == 'm')) | (((left) == '_') & ((right) == '>')))

#ifdef MSV_TARGET_AVX2
/* Moves `end` back over whole vectors that have no anchor. */
MSV_TARGET_AVX2 static const char *skip_anchorless_text(const char *start, const char *end) {
  for (; end - start >= MSV_AVX2_LANE_COUNT; end -= MSV_AVX2_LANE_COUNT) {
    const char *block = end - MSV_AVX2_LANE_COUNT;
    if (msv_avx2_to_mask(ANCHOR_FLAGS(msv_avx2_load(block), msv_avx2_load(block + ANCHOR_DISTANCE))))
      break;
  }
  return end;
}
#endif

static markup_tag find_last_argument_opener(msv_span text, const char *first_bracket) {
  const char *end = text.end - ANCHOR_DISTANCE;
  markup_tag tag = {};
  for (; !tag.kind; end -= MSV_LANE_COUNT) {
#ifdef MSV_TARGET_AVX2
    end = MSV_HAS_AVX2 ? skip_anchorless_text(first_bracket, end) : end;
#endif
    if (end - first_bracket < MSV_LANE_COUNT)
      break;
    const char *block = end - MSV_LANE_COUNT;
    for (uint64_t matches =
             msv_simd_to_mask(ANCHOR_FLAGS(msv_simd_load(block), msv_simd_load(block + ANCHOR_DISTANCE)));
         matches; matches = msv_simd_clear_first_lane(matches)) {
      markup_tag later = read_argument_opener(text, block + msv_simd_find_first_lane(matches));
      tag = later.kind ? later : tag;
    }
  }
  while (end > first_bracket && !tag.kind)
    if (msv_is_one_of(*--end, "p_"))
      tag = read_argument_opener(text, end);
  return tag;
}

/* False if the string's object has every property of a small schema, which saves searching the string. */
static bool may_lack_sibling(const string_context *context) {
  constexpr int MAX_RULE_COUNT = 16;
  const msv_schema *schema = context->schema;
  if (!context->object || schema->rule_count > MAX_RULE_COUNT || context->object->size > MAX_RULE_COUNT)
    return context->object != nullptr;
  for (size_t index = 0; index < schema->rule_count; index++) {
    const msv_object_rules *rules = schema->rules[index]->object;
    for (uint32_t each = 0; rules && each < rules->property_count; each++)
      if (!msv_find_member_sized(context->object, rules->properties[each].name, rules->properties[each].name_size))
        return true;
  }
  return false;
}

/* An argument that the object lacks runs to the end of the string: `text\n<parameter name="b">value`. */
static bool ends_with_other_argument(const string_context *context, const char *first_bracket,
                                     const char *content_end) {
  msv_span text = context->text;
  markup_tag opener = may_lack_sibling(context) ? find_last_argument_opener(text, first_bracket) : (markup_tag){};
  if (!opener.kind || is_quoted(text, &opener) || !is_missing_sibling(context, opener.argument))
    return false;
  markup_tag closer = opener;
  static const char VALUE_TAG[] = "arg_value";
  if (*opener.name.start == 'a')
    closer.name = (msv_span){VALUE_TAG, VALUE_TAG + strlen(VALUE_TAG)};
  if (!contains_tag((msv_span){opener.end, text.end}, &closer, true))
    return !is_set_off(text, &opener) || (opener.end < text.end && !msv_is_one_of(*opener.end, " .,;:)"));
  if (contains_tag((msv_span){opener.end, content_end}, &closer, true))
    return false;
  return opener.start > text.start && !is_set_off(text, &opener);
}

static bool has_markup_in_string(const string_context *context, const char *first_bracket) {
  markup_tag first = read_tag(first_bracket, context->text.end);
  const char *content_end = msv_trim_closing_markup(context->text, context->key);
  return starts_with_opener(context, &first) || has_argument_boundary(context, &first) ||
         ends_with_unopened_closer(context, content_end) ||
         ends_with_other_argument(context, first_bracket, content_end);
}

static bool is_declared_text(const string_context *context, const msv_node *string) {
  msv_charge_work(context->ws, context->schema->rule_count / 8);
  for (size_t index = 0; index < context->schema->rule_count; index++) {
    const msv_rule *rule = context->schema->rules[index];
    if (rule->enum_values &&
        msv_string_map_find(&rule->enum_values->strings, string->text, string->size) != MSV_NOT_FOUND)
      return true;
  }
  return msv_declares_property(context->schema, string->text, string->size);
}

static bool report_leak(const string_context *context, const msv_node *string, const msv_path *path) {
  if (is_declared_text(context, string))
    return false;
  *context->issue =
      msv_create_issue(context->ws, path, msv_node_get_offset(string), "ambiguous", MSV_LEAKED_MARKUP_MESSAGE);
  return true;
}

/* Most strings are short, and a call of memchr costs more than comparing them. */
MSV_INLINE bool has_angle_bracket(const msv_node *string) {
  if (string->size > MSV_LANE_COUNT)
    return memchr(string->text, '<', string->size) != nullptr;
  return string->size >= MIN_LEAK_BYTES &&
         msv_simd_to_mask(msv_key_prefix_to_vector(msv_load_key_prefix(string->text, string->size)) == '<');
}

[[gnu::noinline]] static bool find_in_string(string_context context, const msv_node *string, const msv_path *path) {
  context.text = (msv_span){string->text, string->text + string->size};
  return has_markup_in_string(&context, find_angle_bracket(context.text.start, context.text.end)) &&
         report_leak(&context, string, path);
}

static bool find_in_container(const string_context *context, const msv_node *container, const msv_path *path);

MSV_INLINE bool find_in_value(const string_context *context, const msv_node *value, const msv_path *path) {
  if (value->type == MSV_STRING)
    return has_angle_bracket(value) && find_in_string(*context, value, path);
  return value->node_count > 1 && find_in_container(context, value, path);
}

static bool find_in_container(const string_context *context, const msv_node *container, const msv_path *path) {
  msv_path step = {path, nullptr, 0};
  if (container->type == MSV_ARRAY) {
    MSV_EACH_ITEM (item, container) {
      if (find_in_value(context, item, &step))
        return true;
      step.size++;
    }
    return false;
  }
  string_context member = *context;
  member.object = container;
  MSV_EACH_KEY (key, container) {
    step = (msv_path){path, key->text, key->size};
    member.key = (msv_span){key->text, key->text + key->size};
    if ((has_angle_bracket(key) && msv_has_markup_in_key(key) && report_leak(context, key, &step)) ||
        find_in_value(&member, key + 1, &step))
      return true;
  }
  return false;
}

bool msv_find_leaked_markup(msv_workspace *ws, const msv_schema *schema, const msv_node *value, const msv_path *path,
                            msv_issue *issue) {
  string_context context = {.ws = ws, .schema = schema, .issue = issue};
  if (path && path->key)
    context.key = (msv_span){path->key, path->key + path->size};
  return find_in_value(&context, value, path);
}
