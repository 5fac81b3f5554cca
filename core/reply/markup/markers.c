#include "reply/markup/markers.h"
#include "reply/lexer/punctuation.h"
#include "reply/lexer/word_list.h"

constexpr int LONGEST_TAG = 96;
constexpr int LONGEST_LABEL = 24;

/* The families of asides. Tags follow, one family for each stem. */
enum : int { NO_FAMILY, FENCED, CHANNEL, TURN, DETAILS, LENTICULAR, FIRST_STEM };

static const char *const STEMS[] = {"*think*|ponder*|musing*|ruminat*|思考|思维|考え|denken|überleg*|생각|사고|تفكير",
                                    "*thought*|pensée*|pensamiento*|pensamento*|gedanke*|размышл",
                                    "*reason*|razonamiento|raisonnement|ragionamento|raciocínio|推理|рассужд",
                                    "scratch*",
                                    "*reflect*|réflexion|reflexi*|critique",
                                    "analy*|分析",
                                    "*monolog*",
                                    "deliberat*",
                                    "rational*",
                                    "draft*",
                                    "example*",
                                    "plan|planning",
                                    "cot",
                                    "brainstorm*",
                                    "inner|internal",
                                    "work|working*"};
/* The first few mean reasoning wherever they stand. The others may as well be headings above an answer. */
constexpr int PLAIN_STEMS = 5;

static const char ANSWER_WORDS[] = "answer*|result*|output|response|final|json|toon|solution|call|calls|no|nothink";

/* Other words and whole names of tags that open no reasoning: those of chat templates and tool calls, and HTML's. */
static const char HARMLESS_WORDS[] =
    "tool*|function*|invoke|parameter*|arg|args|arguments|action|plugin|python|message|assistant|*bot|token|text|"
    "*oftext|turn|sentence|im|sep|bos|box|fim|extra|special|reserved|header|role";
static const char HARMLESS_NAMES[] = "start|begin|sop|unk|mask|human|model|gpt|reply|data|content|root|xml|artifact|"
                                     "pairs|rows|html|body|pre|code|div|span|img|strong|table|blockquote";

/* <analysis_result> and <final_draft> do, and <draft_answer> does not. */
static bool names_the_answer(const char *name, size_t size) {
  return msv_contains_any_word(name, size,
                               msv_contains_any_word(name, size, "draft*|example*") ? "final" : ANSWER_WORDS);
}

static uint8_t family_of(const char *name, size_t size, size_t stems) {
  for (size_t index = 0; size > 2 && index < stems; index++)
    if (msv_contains_any_word(name, size, STEMS[index]))
      return names_the_answer(name, size) ? NO_FAMILY : (uint8_t)(FIRST_STEM + index);
  return NO_FAMILY;
}

static const char *skip_letters(const char *at) {
  const char *limit = at + LONGEST_LABEL;
  while (at < limit && msv_is_letter(*at))
    at++;
  return at;
}

static msv_marker fence_at(const char *at) {
  if (at[1] != *at || at[2] != *at)
    return (msv_marker){};
  const char *end = at;
  while (*end == *at)
    end++;
  const char *label = end + (*end == ' '), *after = label;
  while (after - label < LONGEST_LABEL && (msv_is_alphanumeric(*after) || msv_is_one_of(*after, "+-_#/")))
    after++;
  size_t size = (size_t)(after - label);
  if (size == 4 && MSV_MATCH_LITERAL(label, "json"))
    return (msv_marker){.kind = MSV_MARKER_FENCE, .end = after, .label = label, .label_size = size};
  bool labelled = msv_is_letter(*label) && (*msv_skip_inline_space(after) == '\n' ||
                                            msv_equals_any_word(label, size, "json|jsonc|json5|js|javascript|python"));
  if (!labelled)
    return (msv_marker){.kind = MSV_MARKER_FENCE, .end = end, .label = end};
  if (family_of(label, size, MSV_ARRAY_LENGTH(STEMS)))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_START, .family = FENCED, .end = after};
  return (msv_marker){.kind = MSV_MARKER_FENCE, .end = after, .label = label, .label_size = size};
}

/* Tokens such as <|im_start|> and <|channel|>, which the next word completes. */
static msv_marker header_at(const char *word) {
  const char *end = skip_letters(word);
  size_t size = (size_t)(end - word);
  if (msv_equals_any_word(word, size, "user|system|tool|ipython|developer"))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_START, .family = TURN, .end = end};
  if (msv_equals_any_word(word, size, "analysis|thought|think|thinking"))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_START, .family = CHANNEL, .end = end};
  if (msv_equals_any_word(word, size, "final|commentary|answer"))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_END, .family = CHANNEL, .end = end};
  bool speaker = msv_equals_any_word(word, size, "assistant|model|json");
  bool unknown =
      !speaker && size > 0 && *word == msv_ascii_to_lower(*word) && !msv_contains_any_word(word, size, HARMLESS_WORDS);
  return (msv_marker){
      .kind = MSV_MARKER_TOKEN, .ends_turn = speaker, .is_unknown = unknown, .end = speaker ? end : word};
}

static const char HEADERS[] =
    "im_start|start_header_id|start_of_turn|start|channel|start_of_role|header_start|turn|constrain|unused94";

typedef struct tag {
  const char *name, *end;
  size_t size;
  bool square, barred, closing, empty;
  bool askew; /* it has spaces inside its brackets, or lacks the second */
} tag;

static size_t bar_size(const char *at) {
  return *at == '|' ? 1 : MSV_MATCH_LITERAL(at, "｜");
}

/* Angle brackets may come escaped for HTML, JSON or Markdown, or in another script's shape. */
static size_t opener_size(const char *at, bool square) {
  if (square)
    return *at == '[' ? 1 : MSV_MATCH_LITERAL(at, "【");
  return *at == '<' ? 1
                    : MSV_MATCH_LITERAL(at, "&lt;") + MSV_MATCH_LITERAL(at, "&#60;") +
                          MSV_MATCH_LITERAL(at, "\\u003c") + MSV_MATCH_LITERAL(at, "\\<") + MSV_MATCH_LITERAL(at, "◁") +
                          MSV_MATCH_LITERAL(at, "＜") + MSV_MATCH_LITERAL(at, "〈");
}

static size_t closer_size(const char *at, bool square) {
  if (square)
    return *at == ']' ? 1 : MSV_MATCH_LITERAL(at, "】");
  return *at == '>' ? 1
                    : MSV_MATCH_LITERAL(at, "&gt;") + MSV_MATCH_LITERAL(at, "&#62;") +
                          MSV_MATCH_LITERAL(at, "\\u003e") + MSV_MATCH_LITERAL(at, "\\>") + MSV_MATCH_LITERAL(at, "▷") +
                          MSV_MATCH_LITERAL(at, "＞") + MSV_MATCH_LITERAL(at, "〉");
}

static bool is_name_byte(const char *at, bool square) {
  if (msv_is_ascii(*at))
    return msv_is_alphanumeric(*at) || *at == '_' || msv_is_one_of(*at, square ? " " : ":-.");
  return !bar_size(at) && !closer_size(at, square) && !opener_size(at, square);
}

static bool read_tag(const char *at, tag *found) {
  const char *limit = at + LONGEST_TAG;
  bool square = opener_size(at, true) > 0;
  size_t size = opener_size(at, square);
  if (size == 0)
    return false;
  at += size;
  *found = (tag){.square = square, .barred = bar_size(at) > 0};
  at += bar_size(at);
  at += MSV_MATCH_LITERAL(at, "\\/") > 0;
  found->closing = *at == '/';
  at += found->closing;
  found->askew = !square && *at == ' ';
  found->name = at += found->askew;
  if (!msv_is_letter(*at) && msv_is_ascii(*at))
    return false;
  while (at < limit && is_name_byte(at, square))
    at++;
  found->size = (size_t)(at - found->name);
  /* In <channel|>, the bar on the right alone marks the end. */
  found->closing |= !found->barred && bar_size(at);
  if (!square && (*at == '\n' || *at == '\r')) {
    found->end = at;
    found->askew = true;
    return true;
  }
  bool is_address = *at == '@' || MSV_MATCH_LITERAL(at, "//");
  if (is_address || (found->askew && !closer_size(at + (*at == ' '), square)))
    return false;
  while (!square && at < limit && (unsigned char)*at >= ' ' && !closer_size(at, square) && !msv_is_one_of(*at, "<{[]"))
    at++;
  found->empty = at[-1] == '/';
  found->end = at + closer_size(at, square);
  return found->end > at;
}

/* <details type="reasoning">, or <details><summary>Thinking. Other details may hold the answer. */
static msv_marker details_at(const tag *found) {
  bool summary = msv_ascii_to_lower(*found->name) == 's';
  const char *end = found->end;
  while (summary && end - found->end < LONGEST_LABEL && (msv_is_letter(*end) || *end == ' '))
    end++;
  if (!found->closing && family_of(found->name, (size_t)(end - found->name), PLAIN_STEMS))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_START, .family = DETAILS, .end = found->end};
  return (msv_marker){
      .kind = MSV_MARKER_TAG, .family = found->closing && !summary ? DETAILS : NO_FAMILY, .end = found->end};
}

static bool says_end(const tag *found) {
  return found->closing || msv_contains_any_word(found->name, found->size, "end*|stop|suffix");
}

static uint8_t family_of_tag(const tag *found) {
  bool has_words = found->square && memchr(found->name, ' ', found->size);
  if (found->empty || (has_words && !msv_contains_any_word(found->name, found->size, "begin|start|end")))
    return NO_FAMILY;
  bool plain_only = found->askew || (found->square && !found->closing);
  return family_of(found->name, found->size, plain_only ? PLAIN_STEMS : MSV_ARRAY_LENGTH(STEMS));
}

/* A heading such as 【答案】 ends what 【思考】 began. */
static msv_marker square_token(const tag *found) {
  if (msv_equals_any_word(found->name, found->size, "答案|回答|结果|输出|最终答案|結果"))
    return (msv_marker){.kind = MSV_MARKER_TAG, .family = LENTICULAR, .end = found->end};
  bool known = msv_equals_any_word(found->name, found->size,
                                   "tool_calls|tool_call|args|eos|end|end final response|json|answer|output");
  bool ends_text = found->closing || MSV_MATCH_LITERAL(found->name, "EOS") || MSV_MATCH_LITERAL(found->name, "END");
  return (msv_marker){.kind = known ? MSV_MARKER_TOKEN : MSV_MARKER_NONE, .may_be_text = !ends_text, .end = found->end};
}

static msv_marker angled_token(const tag *found) {
  const char *name = found->name;
  size_t size = found->size;
  msv_marker marker = {.end = found->end, .label = name, .label_size = size, .is_closing = says_end(found)};
  marker.ends_turn =
      msv_equals_any_word(name, size, "im_end|eot_id|eom_id|eot|end|end_of_turn|turn|assistant|call|return");
  bool known = marker.ends_turn || msv_equals_any_word(name, size, "s|eos|bos|pad") ||
               msv_contains_any_word(name, size, ANSWER_WORDS);
  marker.kind = known || found->barred ? MSV_MARKER_TOKEN : MSV_MARKER_TAG;
  bool ends_text =
      memchr(name, '_', size) ? marker.ends_turn || marker.is_closing : msv_equals_any_word(name, size, "eos|eot");
  marker.may_be_text = !found->barred && !found->closing && !ends_text;
  marker.is_unknown = !known && !found->empty && size > 2 && !msv_contains_any_word(name, size, HARMLESS_WORDS) &&
                      !msv_equals_any_word(name, size, HARMLESS_NAMES);
  return marker;
}

static msv_marker tag_at(const char *at) {
  tag found;
  if (!read_tag(at, &found))
    return (msv_marker){};
  const char *name = found.name;
  size_t size = found.size;
  bool square = found.square;
  if (!square && *found.end == at[-1] && msv_is_one_of(at[-1], "`\"'") && msv_is_one_of(at[-2], " (\n"))
    return (msv_marker){.kind = MSV_MARKER_TAG, .end = found.end};
  uint8_t family = family_of_tag(&found);
  if (family && MSV_MATCH_LITERAL(at, "【"))
    family = LENTICULAR;
  if (family)
    return (msv_marker){
        .kind = says_end(&found) ? MSV_MARKER_BLOCK_END : MSV_MARKER_BLOCK_START, .family = family, .end = found.end};
  if (found.askew)
    return (msv_marker){};
  if (msv_equals_any_word(name, size, found.closing && !square ? "channel" : "begin final response|unused95"))
    return (msv_marker){.kind = MSV_MARKER_BLOCK_END, .family = CHANNEL, .end = found.end};
  if (!square && !found.closing && (found.barred || size > 7) && msv_equals_any_word(name, size, HEADERS))
    return header_at(found.end);
  if (msv_equals_any_word(name, size, found.barred ? "user|system|observation" : "inst|tool_response|tool_results"))
    return (msv_marker){.kind = found.closing ? MSV_MARKER_TOKEN : MSV_MARKER_BLOCK_START,
                        .family = TURN,
                        .ends_turn = found.closing,
                        .end = found.end};
  if (square)
    return square_token(&found);
  return msv_equals_any_word(name, size, "details|summary") ? details_at(&found) : angled_token(&found);
}

static msv_marker phrase(const char *at, size_t size) {
  return size ? (msv_marker){.kind = MSV_MARKER_BLOCK_END, .family = CHANNEL, .end = at + size} : (msv_marker){};
}

msv_marker msv_read_marker_slow(const char *position) {
  switch (*position) {
  case '`':
  case '~':
    return fence_at(position);
  case '.':
    return phrase(position, MSV_MATCH_LITERAL(position, "...done thinking."));
  case 'a':
    return phrase(position, MSV_MATCH_LITERAL(position, "assistantfinal"));
  default:
    return tag_at(position);
  }
}

const char *msv_find_marker(const char *position, const char *end, msv_marker *marker) {
  while (position < end) {
    msv_byte_vector first = msv_simd_load(position), second = msv_simd_load(position + 1);
    msv_flag_vector alone = (first == '<') | (first == '`') | (first == '~') | (first == '[') | (first == '&') |
                            (first == '\\') | (first == 0xE2) | (first == 0xEF);
    uint64_t starts = msv_simd_to_mask(alone | ((first == 0xE3) & (second == 0x80)) |
                                       ((first == '.') & (second == '.')) | ((first == 'a') & (second == 's')));
    position += starts ? msv_simd_find_first_lane(starts) : MSV_LANE_COUNT;
    if (starts && position < end && (*marker = msv_read_marker_slow(position)).kind)
      return position;
    position += starts != 0;
  }
  return end;
}

bool msv_is_marker_incomplete(const char *position, const char *end) {
  if (end - position >= MSV_MAX_MARKER_BYTES)
    return false;
  if (*position == '[' && position + 1 < end && position[1] != '/' && !msv_is_letter(position[1]))
    return false;
  /* No marker reaches past a line's end or the start of a value. */
  for (const char *next = position + 1; next < end; next++)
    if (msv_is_one_of(*next, *position == '[' ? "\n{[," : "\n{["))
      return false;
  return true;
}

bool msv_advance_excluded_block(msv_excluded_block *block, const msv_marker *marker) {
  if (block->family == FENCED && marker->kind == MSV_MARKER_FENCE) {
    bool last = !block->in_fence && marker->label_size == 0;
    block->in_fence = marker->label_size > 0;
    return last;
  }
  if (marker->ends_turn)
    return block->family == CHANNEL || block->family == TURN;
  return marker->kind != MSV_MARKER_BLOCK_START && marker->family == block->family;
}

/* As in "I write </think> when done". */
static bool is_only_named(const char *at, const msv_marker *marker) {
  const char *word = marker->end + 1, *after = skip_letters(word);
  return marker->kind == MSV_MARKER_BLOCK_END && at[-1] == ' ' && msv_is_letter(at[-2]) && *marker->end == ' ' &&
         after > word && *word == msv_ascii_to_lower(*word) && (*after == ' ' || *after == ',');
}

const char *msv_skip_excluded_block(msv_workspace *ws, msv_padded_text text, const msv_marker *opening_marker) {
  msv_excluded_block block = {opening_marker->family, false};
  msv_marker marker;
  for (const char *position = opening_marker->end; (position = msv_find_marker(position, text.end, &marker)) < text.end;
       position = marker.end) {
    if (!is_only_named(position, &marker) && msv_advance_excluded_block(&block, &marker))
      return marker.end;
  }
  if (opening_marker->family == TURN)
    return text.end;
  msv_fail(ws, MSV_TRUNCATED, (size_t)(opening_marker->end - text.start), "the reply ends inside its reasoning");
  ws->error.feedback = "The reply ended inside its reasoning. Close the reasoning, then give the answer.";
  return nullptr;
}

/* Skips spaces, and signs of any script. */
static const char *skip_decoration(const char *at) {
  while (*at && *at != '\n' &&
         (msv_is_ascii(*at) ? !msv_is_alphanumeric(*at)
                            : msv_is_unicode_symbol(at) || (*at & 0xC0) == 0x80 || msv_read_punctuation(at).size > 1))
    at++;
  return at;
}

const char *msv_find_reasoning_heading_end(const char *start) {
  constexpr int LONGEST_WORD = 10;
  size_t channel = MSV_MATCH_LITERAL(start, "analysis"); /* its name, when the server has taken its tokens away */
  if (channel && start[channel] != msv_ascii_to_lower(start[channel]))
    return start + channel;
  const char *word = skip_decoration(start);
  word += msv_equals_any_word(word, strlen("begin "), "begin |start ") ? strlen("begin ") : 0;
  const char *end = word;
  while (end - word <= LONGEST_WORD && (msv_is_letter(*end) || (!msv_is_ascii(*end) && !msv_is_unicode_symbol(end) &&
                                                                msv_read_punctuation(end).size == 1)))
    end++;
  if (end - word > LONGEST_WORD || !family_of(word, (size_t)(end - word), PLAIN_STEMS))
    return nullptr;
  end += msv_equals_any_word(end, strlen(" process"), " process") ? strlen(" process") : 0;
  return *end == ' ' && msv_is_alphanumeric(end[1]) ? nullptr : skip_decoration(end);
}

bool msv_track_open_tag(msv_open_tag *tag, const char *position, const msv_marker *marker, bool starts_line) {
  bool same_name = tag->position && marker->is_closing && marker->label_size == tag->marker.label_size &&
                   memcmp(marker->label, tag->marker.label, marker->label_size) == 0;
  bool closes = tag->position &&
                (same_name || marker->kind == MSV_MARKER_BLOCK_END ||
                 (tag->marker.kind == MSV_MARKER_TOKEN && marker->kind == MSV_MARKER_TOKEN && !marker->is_unknown));
  bool opens_sentence = starts_line || (position[-1] == ' ' && msv_is_one_of(position[-2], ".!?"));
  if (closes)
    *tag = (msv_open_tag){};
  else if (!tag->position && opens_sentence && marker->is_unknown && !marker->is_closing)
    *tag = (msv_open_tag){position, *marker};
  return closes;
}

void msv_fail_inside_tag(msv_workspace *ws, msv_padded_text text, const msv_open_tag *tag) {
  msv_fail(ws, MSV_TRUNCATED, (size_t)(tag->position - text.start), "the reply ends inside this tag");
  ws->error.feedback = "The reply ended inside a tag. Give the answer alone, with no tags round it.";
}

bool msv_is_channel_marker(const msv_marker *marker) {
  return marker->family == CHANNEL;
}

msv_reasoning_scope msv_get_reasoning_scope(const char *position, const msv_marker *marker) {
  enum : int { THINK_FAMILY = FIRST_STEM, THOUGHT_FAMILY };
  if (marker->family == CHANNEL || marker->family == THINK_FAMILY || marker->family == THOUGHT_FAMILY)
    return MSV_REASONING_ANYWHERE;
  bool may_be_content =
      msv_contains_any_word(position, (size_t)(marker->end - position),
                            "analy*|分析|critique|draft*|example*|plan|planning|brainstorm*|work|working*");
  return marker->family == TURN || may_be_content ? MSV_NOT_REASONING : MSV_REASONING_AT_START;
}

const char *msv_get_marker_repair_kind(const msv_marker *marker) {
  if (marker->kind == MSV_MARKER_FENCE)
    return "fence";
  bool aside = marker->kind == MSV_MARKER_BLOCK_START || marker->kind == MSV_MARKER_BLOCK_END;
  return aside && marker->family != TURN ? "reasoning" : "special_token";
}
