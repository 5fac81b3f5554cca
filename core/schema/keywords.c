#include "schema/keywords.h"
#include "base/hash.h"

typedef struct keyword_row {
  const char *name;
  size_t size;
  msv_keyword_form form;
  unsigned vocabulary;
  msv_draft first, last;
} keyword_row;

#define ROW(id, name, form, vocabulary, first, last)                                                                   \
  {name, sizeof(name) - 1, MSV_FORM_##form, MSV_VOCABULARY_##vocabulary, MSV_DRAFT_##first, MSV_DRAFT_##last},
static const keyword_row ROWS[] = {MSV_KEYWORDS(ROW)};

static bool has_name(const keyword_row *row, const msv_node *key) {
  return row->size == key->size && row->name[0] == key->text[0] && msv_bytes_equal(row->name, key->text, key->size);
}

msv_keyword msv_find_keyword(const msv_node *key, msv_dialect dialect) {
  for (const keyword_row *row = ROWS; row < ROWS + MSV_KW_UNKNOWN; row++)
    if (has_name(row, key) && dialect.draft >= row->first && dialect.draft <= row->last)
      return row->vocabulary & dialect.vocabularies ? (msv_keyword)(row - ROWS) : MSV_KW_UNKNOWN;
  return MSV_KW_UNKNOWN;
}

bool msv_is_keyword(const msv_node *key) {
  for (const keyword_row *row = ROWS; row < ROWS + MSV_KW_UNKNOWN; row++)
    if (has_name(row, key))
      return true;
  return false;
}

bool msv_is_constraint_keyword(const msv_node *key) {
  for (msv_keyword keyword = 0; keyword < MSV_KW_UNKNOWN; keyword++)
    if (has_name(&ROWS[keyword], key))
      return !(ROWS[keyword].vocabulary & (MSV_VOCABULARY_CORE | MSV_VOCABULARY_ANNOTATION)) || keyword == MSV_KW_REF ||
             keyword == MSV_KW_DYNAMIC_REF || keyword == MSV_KW_RECURSIVE_REF;
  return false;
}

msv_keyword_form msv_get_keyword_form(msv_keyword keyword) {
  return keyword == MSV_KW_UNKNOWN ? MSV_FORM_ANY : ROWS[keyword].form;
}

void msv_collect_keywords(const msv_node *schema, msv_dialect dialect, msv_keyword_values *keywords) {
  *keywords = (msv_keyword_values){};
  if (schema->type != MSV_OBJECT)
    return;
  bool only_reference = dialect.draft <= MSV_DRAFT_7 && msv_find_member(schema, "$ref");
  MSV_EACH_KEY (key, schema) {
    msv_keyword keyword = msv_find_keyword(key, dialect);
    if (keyword == MSV_KW_UNKNOWN)
      continue;
    bool annotates = (ROWS[keyword].vocabulary & (MSV_VOCABULARY_CORE | MSV_VOCABULARY_ANNOTATION)) &&
                     keyword != MSV_KW_FORMAT && keyword != MSV_KW_ID && keyword != MSV_KW_OLD_ID;
    if (annotates || !only_reference)
      keywords->by_keyword[keyword] = key + 1;
  }
}

static bool take_prefix(const char **text, size_t *size, const char *prefix) {
  size_t length = strlen(prefix);
  if (*size < length || memcmp(*text, prefix, length) != 0)
    return false;
  *text += length;
  *size -= length;
  return true;
}

msv_draft msv_get_draft_from_uri(const char *uri, size_t size) {
  static const char *const FOLDERS[] = {[MSV_DRAFT_4] = "draft-04/",
                                        [MSV_DRAFT_6] = "draft-06/",
                                        [MSV_DRAFT_7] = "draft-07/",
                                        [MSV_DRAFT_2019_09] = "draft/2019-09/",
                                        [MSV_DRAFT_2020_12] = "draft/2020-12/"};
  if (!take_prefix(&uri, &size, "https://json-schema.org/") && !take_prefix(&uri, &size, "http://json-schema.org/"))
    return MSV_DRAFT_DEFAULT;
  msv_draft draft = MSV_DRAFT_4;
  while (!take_prefix(&uri, &size, FOLDERS[draft]) && draft < MSV_DRAFT_2020_12)
    draft++;
  bool whole = take_prefix(&uri, &size, "schema") && (size == 0 || (size == 1 && *uri == '#'));
  return whole || take_prefix(&uri, &size, "meta/") ? draft : MSV_DRAFT_DEFAULT;
}

unsigned msv_get_type_bit(const msv_node *name) {
  for (msv_type type = 0; type < MSV_TYPE_COUNT; type++)
    if (msv_node_equals_text(name, msv_get_type_name(type)))
      return 1U << type;
  return msv_node_equals_text(name, "integer") ? MSV_INTEGER_BIT : 0;
}
