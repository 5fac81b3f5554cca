/* Indexes arbitrary bytes, and checks that every span lies in the source and that a text contains itself. */
#include "formats/json/read.h"
#include "grounding/amounts.h"
#include "grounding/dates.h"
#include "grounding/phrases.h"
#include <stdlib.h>

static void require_span(msv_source_span span, size_t size) {
  if (span.start >= span.end || span.end > size)
    abort();
}

static void index_source(msv_workspace *ws, void *context) {
  const msv_span *source = context;
  size_t size = msv_span_get_size(*source);
  msv_padded_text json = msv_copy_padded(ws, source->start, size);
  msv_doc doc = {.ws = ws};
  msv_folded_text text = {.ws = ws}, phrase = {.ws = ws};
  bool is_json = json.is_valid_utf8 && !msv_json_read_value(&doc, json, json.start, 0).expected;
  if (is_json)
    msv_fold_json(&text, json.start, doc.nodes);
  else
    msv_fold_segment(&text, source->start, size, false);

  msv_occurrence_table tables[] = {{.keys.ws = ws}, {.keys.ws = ws}};
  msv_index_amounts(&text, &tables[0]);
  msv_index_dates(&text, MSV_ORDER_INFERRED, &tables[1]);
  for (size_t table = 0; table < MSV_ARRAY_LENGTH(tables); table++)
    for (size_t index = 0; index < tables[table].list.count; index++)
      require_span(tables[table].list.items[index].span, size);

  msv_phrase_index *phrases = msv_index_phrases(&text);
  msv_source_span_list spans = {};
  msv_fold_segment(&phrase, source->start, size, false);
  msv_find_phrase(phrases, &phrase, &spans);
  if (!is_json && phrase.size > 1 && spans.count == 0)
    abort();
  phrase.size = 0;
  msv_fold_segment(&phrase, source->start + size / 2, size / 8, false);
  msv_find_phrase(phrases, &phrase, &spans);
  for (size_t index = 0; index < spans.count; index++)
    require_span(spans.items[index], size);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  msv_workspace *ws = msv_workspace_new(nullptr);
  msv_run_protected(ws, index_source, &(msv_span){(const char *)bytes, (const char *)bytes + size});
  msv_workspace_free(ws);
  return 0;
}
