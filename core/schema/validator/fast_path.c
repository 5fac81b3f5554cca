#include "schema/validator/fast_path.h"
#include "formats/json/read.h"
#include "schema/validator/key_match.h"
#include "schema/validator/open_object.h"
#include "schema/validator/scalars.h"
#include "schema/validator/validate.h"

/* Each check returns the end of the value, or nullptr to give up. `builds` is a constant wherever it is passed, so that
 * the compiler makes one pass that fills the document and one that does not. */
typedef struct pass {
  msv_workspace *ws;
  const msv_padded_text *text;
  size_t levels_left, looked_ahead;
  uint8_t indents[16]; /* by level: the size of the last line break and indent */
  msv_doc doc;
} pass;

typedef const char *checker(pass *in, const msv_rule *rule, const char *at);
static checker check_array, build_array, check_object, build_object, check_indirectly, build_indirectly;

MSV_INLINE void add(pass *in, bool builds, msv_type type, const char *text, size_t size, const char *at) {
  if (builds)
    msv_doc_append_node(&in->doc, type, text, size, (size_t)(at - in->text->start));
}

MSV_INLINE uint32_t find_name(const msv_string_map *names, msv_scanned_string name) {
  return msv_string_map_find_hashed(names, msv_hash_padded_key(name.text, name.size));
}

/* An escape takes up to twelve bytes for a character, which often settles the length without decoding. */
static const char *skip_escaped(const msv_rule *rule, const char *start, const char *backslash) {
  constexpr int LONGEST_ESCAPE = 12;
  const msv_string_rules *rules = rule->string;
  if (rule->enum_values || (rules && (rules->pattern || rules->format.accepts)))
    return nullptr;
  const char *end = msv_skip_string(backslash);
  size_t size = (size_t)(end - start);
  bool fits = !rules || (size <= rules->length_range.max &&
                         (size + LONGEST_ESCAPE - 1) / LONGEST_ESCAPE >= rules->length_range.min);
  return *end == '"' && fits ? end : nullptr;
}

MSV_INLINE const char *pass_string(pass *in, const msv_rule *rule, const char *at, bool builds) {
  const char *end = msv_skip_unescaped(at + 1);
  msv_scanned_string string = {at + 1, (size_t)(end - at - 1)};
  if (MSV_UNLIKELY(*end != '"')) {
    if (!builds && (end = skip_escaped(rule, at + 1, end)))
      return end + 1;
    msv_scanned_string decoded;
    if (*(end = msv_decode_string(in->ws, at + 1, &decoded)) != '"')
      return nullptr;
    string = decoded;
  }
  add(in, builds, MSV_STRING, string.text, string.size, at);
  if (MSV_LIKELY(msv_is_in_integer_range(rule->fast_accept_sizes, (int64_t)string.size)))
    return end + 1;
  if (rule->enum_values && find_name(&rule->enum_values->strings, string) == MSV_NOT_FOUND)
    return nullptr;
  return rule->string && msv_check_string(in->ws, rule->string, string.text, string.size) ? nullptr : end + 1;
}

MSV_INLINE bool is_sure_integer(const msv_rule *rule, int64_t integer) {
  return msv_is_in_integer_range(rule->fast_accept_integers, integer) &&
         (MSV_LIKELY(!rule->enum_integer_flags) ||
          rule->enum_integer_flags[integer - rule->fast_accept_integers.first]);
}

MSV_INLINE const char *pass_number(pass *in, const msv_rule *rule, const char *at, bool builds) {
  msv_scanned_number number;
  const char *end = msv_scan_padded_number(at, &number);
  if (!end)
    return nullptr;
  size_t size = (size_t)(end - at);
  add(in, builds, MSV_NUMBER, at, size, at);
  bool is_short = number.digit_count <= MSV_MAX_INT64_DIGITS && !number.has_exponent;
  int64_t digits = (int64_t)(*at == '-' ? -number.significand : number.significand);
  if (is_short && number.fraction_digit_count == 0 && MSV_LIKELY(is_sure_integer(rule, digits)))
    return end;
  if (rule->enum_values &&
      find_name(&rule->enum_values->number_literals, (msv_scanned_string){at, size}) == MSV_NOT_FOUND)
    return nullptr;
  if (MSV_LIKELY(is_short && msv_accepts_short_number(rule, digits, number.digit_count, number.fraction_digit_count)))
    return end;
  return (rule->number || rule->requires_integer) && msv_check_number_exact(rule, at, size) ? nullptr : end;
}

MSV_INLINE bool takes(const msv_rule *rule, msv_type type) {
  return MSV_LIKELY(rule->direct_types & MSV_TYPE_BIT(type));
}

/* True and false are told apart without a branch, which could only be guessed. */
MSV_INLINE const char *pass_word(pass *in, const msv_rule *rule, const char *at, bool builds) {
  static const char ENDINGS[][4] = {{'t', 'r', 'u', 'e'}, {'a', 'l', 's', 'e'}};
  if (*at == 'n') {
    add(in, builds, MSV_NULL, nullptr, 0, at);
    return takes(rule, MSV_NULL) && memcmp(at, "null", 4) == 0 ? at + 4 : nullptr;
  }
  size_t is_false = *at == 'f';
  add(in, builds, MSV_BOOLEAN, nullptr, !is_false, at);
  return takes(rule, MSV_BOOLEAN) && memcmp(at + is_false, ENDINGS[is_false], 4) == 0 ? at + 4 + is_false : nullptr;
}

MSV_INLINE const char *pass_value(pass *in, const msv_rule *rule, const char *at, bool builds) {
  if (*at == '"' && takes(rule, MSV_STRING))
    return pass_string(in, rule, at, builds);
  if (*at <= '9' && takes(rule, MSV_NUMBER))
    return pass_number(in, rule, at, builds);
  if (*at == '{' && takes(rule, MSV_OBJECT))
    return (builds ? build_object : check_object)(in, rule, at);
  if (*at == '[' && takes(rule, MSV_ARRAY))
    return (builds ? build_array : check_array)(in, rule, at);
  if (MSV_LIKELY(rule->plan == MSV_PLAN_DIRECT))
    return pass_word(in, rule, at, builds);
  return (builds ? build_indirectly : check_indirectly)(in, rule, at);
}

/* Lines at one level are indented alike, so the processor can go on from a guess while the scan confirms it. */
MSV_INLINE const char *skip_indent(pass *in, const char *at, size_t levels_out) {
  if (MSV_LIKELY((unsigned char)*at > ' '))
    return at;
  if (*at == ' ')
    return msv_skip_space(at);
  uint8_t *usual = &in->indents[(in->levels_left + levels_out) % MSV_ARRAY_LENGTH(in->indents)];
  const char *end = msv_skip_space(at), *guess = at + *usual, *hidden = guess;
  __asm__("" : "+r"(hidden)); /* or the compiler would see that both returns are `end` */
  if (MSV_LIKELY(hidden == end))
    return guess;
  *usual = (uint8_t)(end - at);
  return end;
}

/* Moves past a comma if one follows the value, and else to whatever does. */
MSV_INLINE bool take_comma(pass *in, const char **at) {
  if (**at != ',' && *(*at = skip_indent(in, *at, 1)) != ',')
    return false;
  *at = skip_indent(in, *at + 1, 0);
  return true;
}

MSV_INLINE const char *pass_array(pass *in, const msv_rule *rule, const char *at, bool builds) {
  static const msv_array_rules ANY_ARRAY = {.item_count_range = {0, MSV_UNBOUNDED}};
  const msv_array_rules *array = rule->array ? rule->array : &ANY_ARRAY;
  const msv_rule *rest = msv_get_entry_rule(array->items);
  size_t count = 0, opened = in->doc.count;
  if (in->levels_left-- == 0)
    return nullptr;
  add(in, builds, MSV_ARRAY, nullptr, 0, at);
  at = skip_indent(in, at + 1, 0);
  for (bool more = *at != ']'; more; count++, more = take_comma(in, &at)) {
    const msv_rule *item = MSV_UNLIKELY(count < array->prefix.count) ? array->prefix.items[count]->entry : rest;
    if (!(at = pass_value(in, item, at, builds)))
      return nullptr;
  }
  if (builds)
    msv_doc_close_container(&in->doc, opened, count);
  in->levels_left++;
  return *at == ']' && msv_is_in_count_range(array->item_count_range, count) ? at + 1 : nullptr;
}

/* Returns the start of the value, given the end of its key. */
MSV_INLINE const char *skip_colon(const char *at) {
  if (MSV_UNLIKELY(*at != ':') && *(at = msv_skip_space(at)) != ':')
    return nullptr;
  return msv_skip_space(at + 1);
}

/* How far an object has come. A repeated key shows in `seen` for the first properties, and else by its hash. */
typedef struct progress {
  const msv_property *next;
  uint64_t seen;
  size_t count, required;
  uint32_t other_initials; /* of the keys that `seen` does not cover */
} progress;

/* `at` is after the opening quote. Most keys end within one vector, which is sooner read than a stride. */
MSV_INLINE const char *scan_key(pass *in, const char *at, msv_scanned_string *key) {
  uint64_t stops = msv_mask_string_specials(msv_simd_load(at));
  const char *end = MSV_LIKELY(stops) ? at + msv_simd_find_first_lane(stops) : msv_skip_unescaped(at + MSV_LANE_COUNT);
  msv_scanned_string decoded;
  *key = (msv_scanned_string){at, (size_t)(end - at)};
  if (MSV_UNLIKELY(*end != '"')) {
    end = msv_decode_string(in->ws, at, &decoded);
    *key = decoded;
  }
  return end;
}

MSV_INLINE const char *pass_member(pass *in, const msv_object_rules *object, progress *so_far, const char *at,
                                   bool builds) {
  const msv_property *property = so_far->next;
  const char *end = at + property->name_size + 1;
  msv_scanned_string key = {at + 1, property->name_size};
  uint64_t hash = 0;
  if (!msv_matches_key_at(property, at)) {
    if (*at != '"' || *(end = scan_key(in, at + 1, &key)) != '"')
      return nullptr;
    msv_hashed_key lookup = msv_hash_padded_key(key.text, key.size);
    uint32_t index = msv_string_map_find_hashed(&object->property_index, lookup);
    property = index == MSV_NOT_FOUND ? nullptr : &object->properties[index];
    hash = lookup.hash;
  }
  add(in, builds, MSV_STRING, key.text, key.size, at);
  if (MSV_UNLIKELY(!property || !property->presence_bit)) {
    *MSV_LIST_PUSH(in->ws, in->ws->key_hashes) = property ? msv_hash_bytes(key.text, key.size) : hash;
    so_far->other_initials |= builds ? msv_get_initial_bits(*key.text) : 0;
  }
  if (MSV_LIKELY(property)) {
    if (so_far->seen & property->presence_bit)
      return nullptr;
    so_far->next = property + 1;
    so_far->seen |= property->presence_bit;
    so_far->required += property->required;
  }
  so_far->count++;
  at = skip_colon(end + 1);
  return at ? pass_value(in, property ? property->entry : msv_get_entry_rule(object->additional), at, builds) : nullptr;
}

/* `at` is the opening brace; or, when the first property has been checked already, the end of its value. */
MSV_INLINE const char *pass_object(pass *in, const msv_object_rules *object, const char *at, bool builds,
                                   bool after_first) {
  const msv_property *first = object->properties;
  progress so_far =
      after_first ? (progress){first + 1, first->presence_bit, 1, first->required, 0} : (progress){.next = first};
  size_t first_hash = in->ws->key_hashes.count, opened = in->doc.count;
  if (in->levels_left-- == 0)
    return nullptr;
  add(in, builds, MSV_OBJECT, nullptr, 0, at);
  for (bool more = after_first ? take_comma(in, &at) : *(at = skip_indent(in, at + 1, 0)) != '}'; more;
       more = take_comma(in, &at))
    if (!(at = pass_member(in, object, &so_far, at, builds)))
      return nullptr;
  if (builds)
    msv_doc_close_container(&in->doc, opened, so_far.count);
  in->levels_left++;
  bool fine = *at == '}' && so_far.required == object->required_count &&
              msv_is_in_count_range(object->member_count_range, so_far.count);
  if (!fine || in->ws->key_hashes.count == first_hash)
    return fine ? at + 1 : nullptr;
  size_t declared_count = so_far.count - (in->ws->key_hashes.count - first_hash);
  if (builds && declared_count < object->open_property_count &&
      (declared_count == 0 || msv_may_have_misspelled_key(object, &in->doc.nodes[opened], so_far.other_initials)))
    return nullptr;
  return msv_pop_distinct_hashes(in->ws, first_hash) ? at + 1 : nullptr;
}

static const char *pass_document(pass *in, const msv_rule *rule, const char *at, bool builds) {
  size_t first = builds ? in->doc.count : (in->doc.count = 0);
  msv_json_result read = msv_json_read_value(&in->doc, *in->text, at, in->ws->limits->depth - in->levels_left);
  if (read.expected || read.may_have_duplicate_keys)
    return nullptr;
  return (builds ? msv_rule_accepts_unchanged : msv_rule_accepts)(in->ws, rule, &in->doc.nodes[first]) ? read.position
                                                                                                       : nullptr;
}

static msv_type type_at(const char *at) {
  if (*at == '{' || *at == '[')
    return *at == '{' ? MSV_OBJECT : MSV_ARRAY;
  return *at == '"' ? MSV_STRING : *at == 'n' ? MSV_NULL : *at > '9' ? MSV_BOOLEAN : MSV_NUMBER;
}

[[gnu::noinline]] static const char *check_after_tag(pass *in, const msv_object_rules *object, const char *at) {
  return pass_object(in, object, at, false, true);
}

/* Nested unions would search the same text again and again, hence the allowance. */
static const char *find_tag(pass *in, const msv_property *tag, const char *first_key) {
  constexpr int SEARCHES_OF_THE_TEXT = 4;
  if (in->looked_ahead / SEARCHES_OF_THE_TEXT > (size_t)(in->text->end - in->text->start))
    return nullptr;
  const char *key = msv_find_property_key(tag, first_key, in->text->end);
  in->looked_ahead += (size_t)(key - first_key);
  return *key == '"' ? key : nullptr;
}

/* `at` is the tag's value. Only a string without escapes serves. */
MSV_INLINE const msv_discriminator_case *case_at(const msv_union *choice, const char *at) {
  /* Everything after waits for this, and trying a few in turn answers sooner than hashing. */
  for (const msv_discriminator_case *known = choice->cases; known < choice->cases + choice->literal_case_count; known++)
    if (msv_matches_key_at(&known->literal, at))
      return known;
  const char *end = *at == '"' ? msv_skip_unescaped(at + 1) : at;
  if (*end != '"')
    return nullptr;
  uint32_t index =
      find_name(&choice->by_discriminator->values.strings, (msv_scanned_string){at + 1, (size_t)(end - at - 1)});
  return index == MSV_NOT_FOUND ? nullptr : &choice->cases[index];
}

MSV_INLINE const char *pass_indirectly(pass *in, const msv_rule *rule, const char *at, bool builds) {
  while (rule->plan == MSV_PLAN_BRANCH) {
    const msv_union *choice = rule->any_of ? rule->any_of : rule->one_of;
    if (*at != '{' || !choice->discriminator) {
      msv_type type = type_at(at);
      if (!choice->branch_by_type[type] || !(rule->allowed_types & MSV_TYPE_BIT(type)))
        break;
      rule = choice->branch_by_type[type]->entry;
      continue;
    }
    const char *first_key = msv_skip_space(at + 1);
    const char *key = MSV_LIKELY(msv_matches_key_at(choice->discriminator, first_key))
                          ? first_key
                          : find_tag(in, choice->discriminator, first_key);
    const char *value = key ? skip_colon(key + choice->discriminator->name_size + 2) : nullptr;
    const msv_discriminator_case *chosen = value ? case_at(choice, value) : nullptr;
    if (!chosen || !(rule->allowed_types & MSV_TYPE_BIT(MSV_OBJECT)))
      break;
    if (!builds && chosen->remaining_rules && key == first_key)
      return check_after_tag(in, chosen->remaining_rules, value + chosen->literal.name_size + 2);
    rule = chosen->branch;
  }
  return rule->plan == MSV_PLAN_DIRECT ? pass_value(in, rule, at, builds) : pass_document(in, rule, at, builds);
}

static const char *check_array(pass *in, const msv_rule *rule, const char *at) {
  return pass_array(in, rule, at, false);
}

static const char *build_array(pass *in, const msv_rule *rule, const char *at) {
  return pass_array(in, rule, at, true);
}

static inline const msv_object_rules *object_of(const msv_rule *rule) {
  static const msv_object_rules ANY_OBJECT = {.properties = (msv_property *)&msv_property_sentinel,
                                              .member_count_range = {0, MSV_UNBOUNDED}};
  return rule->object ? rule->object : &ANY_OBJECT;
}

static const char *check_object(pass *in, const msv_rule *rule, const char *at) {
  return pass_object(in, object_of(rule), at, false, false);
}

static const char *build_object(pass *in, const msv_rule *rule, const char *at) {
  return pass_object(in, object_of(rule), at, true, false);
}

static const char *check_indirectly(pass *in, const msv_rule *rule, const char *at) {
  return pass_indirectly(in, rule, at, false);
}

static const char *build_indirectly(pass *in, const msv_rule *rule, const char *at) {
  return pass_indirectly(in, rule, at, true);
}

/* The general path would only repeat what a root that needs a document does. */
MSV_INLINE bool pass_text(pass *in, const msv_rule *rule, checker *check) {
  msv_workspace *ws = in->ws;
  size_t hashes = ws->key_hashes.count, work = ws->work_count;
  bool worthwhile = in->text->is_valid_utf8 && rule->entry->plan != MSV_PLAN_DOCUMENT;
  const char *end = worthwhile ? check(in, rule->entry, msv_skip_space(in->text->start)) : nullptr;
  ws->key_hashes.count = hashes;
  ws->work_count = work;
  return end && (end == in->text->end || msv_skip_space(end) == in->text->end);
}

bool msv_fast_path_accepts(msv_workspace *ws, const msv_rule *rule, const msv_padded_text *text) {
  pass in = {ws, text, ws->limits->depth, 0, {}, {.ws = ws}};
  return pass_text(&in, rule, check_indirectly);
}

const msv_node *msv_fast_path_read(msv_workspace *ws, const msv_rule *rule, const msv_padded_text *text) {
  pass in = {ws, text, ws->limits->depth, 0, {}, msv_doc_create_for_text(ws, (size_t)(text->end - text->start))};
  return pass_text(&in, rule, build_indirectly) ? in.doc.nodes : nullptr;
}
