/* The multilingual cue phrases, in one table for each meaning, shared by every format and stage. */
#ifndef MSV_REPLY_PHRASES_TABLES_H
#define MSV_REPLY_PHRASES_TABLES_H

/* Each list starts and ends with '|', which also separates its phrases. Phrases are written as search.c normalizes
 * text: in lower case, with ASCII punctuation, no Arabic vowel marks, and '#' for a number. They match whole words,
 * except in Chinese, Japanese and Korean, and at the start of an Arabic word. A final '*' matches any word ending.
 * '^' and '$' match the start and the end of a sentence. */
typedef struct msv_phrase_table {
  const char *latin;                         /* English, Spanish, Portuguese, French, German, Italian, Indonesian */
  const char *non_latin;                     /* Russian, Chinese, Japanese, Korean, Hindi, Bengali, Arabic */
  const struct msv_phrase_table *exceptions; /* a sentence that has one of these does not match; may be nullptr */
} msv_phrase_table;

/* ---- The value is wrong (disqualifiers.c) ---- */

extern const msv_phrase_table MSV_RETRACTION_PHRASES;      /* "scratch that" */
extern const msv_phrase_table MSV_ERROR_PREDICATE_PHRASES; /* "is incorrect": a retraction beside a self-reference */
extern const msv_phrase_table MSV_ERROR_TERM_PHRASES;      /* "typo": a retraction in a short first sentence */
extern const msv_phrase_table MSV_INTERJECTION_PHRASES;    /* "sorry,", directly after a value */
extern const msv_phrase_table MSV_DENIAL_PHRASES;          /* "no,", directly after a value */
extern const msv_phrase_table MSV_SELF_REFERENCE_PHRASES;  /* "my answer" */
extern const msv_phrase_table MSV_CORRECTION_PHRASES;      /* "the correct answer is" */
extern const msv_phrase_table MSV_REPLACEMENT_PHRASES;     /* "should be": a correction after a field's name */
extern const msv_phrase_table MSV_NEGATION_PREFIX_PHRASES; /* "rather than", before a value */
extern const msv_phrase_table MSV_NEGATION_SUFFIX_PHRASES; /* the same after a value, in verb-final languages */
extern const msv_phrase_table MSV_CONDITION_PHRASES;       /* "if" */
extern const msv_phrase_table MSV_CONTRAST_PHRASES;        /* "but" */

/* ---- The value is not an answer (disqualifiers.c) ---- */

extern const msv_phrase_table MSV_EXAMPLE_PHRASES;        /* "for example", in the sentence before a value */
extern const msv_phrase_table MSV_FABRICATION_PHRASES;    /* "dummy data", on either side of a value */
extern const msv_phrase_table MSV_FORMAT_MENTION_PHRASES; /* "looks like": an example only with MSV_INABILITY_PHRASES */
extern const msv_phrase_table MSV_HYPOTHETICAL_PHRASES;   /* "would": likewise */
extern const msv_phrase_table MSV_OWN_ANSWER_PHRASES;     /* "my answer", which cancels MSV_HYPOTHETICAL_PHRASES */
extern const msv_phrase_table MSV_HEDGE_PHRASES;          /* "maybe", directly before a value in a sentence */
extern const msv_phrase_table MSV_QUOTED_INPUT_PHRASES;   /* "you sent" */
extern const msv_phrase_table MSV_INABILITY_PHRASES;      /* "could not", which may concern a single field */
extern const msv_phrase_table MSV_REFUSAL_PHRASES;        /* "cannot help", which concerns the whole task */

/* ---- The value is incomplete (disqualifiers.c) ---- */

extern const msv_phrase_table MSV_ELISION_PHRASES;      /* "for brevity" */
extern const msv_phrase_table MSV_LIST_ELISION_PHRASES; /* "12 more", which applies to lists only */
extern const msv_phrase_table MSV_PARTIAL_LIST_PHRASES; /* "the first few", before a list */
extern const msv_phrase_table MSV_OMISSION_PHRASES;     /* "omitted", in any comment inside a value */
extern const msv_phrase_table MSV_REMAINDER_PHRASES;    /* "the rest", in a comment after items */
extern const msv_phrase_table MSV_ET_CETERA_PHRASES;    /* "and so on", in place of an item */

/* ---- Labels, literals and remarks (labels.c) ---- */

extern const msv_phrase_table MSV_NULL_LITERAL_PHRASES; /* "n/a" */
extern const msv_phrase_table MSV_TYPE_NAME_PHRASES;    /* "string" */
extern const msv_phrase_table MSV_ANSWER_LABEL_PHRASES; /* "result" */
extern const msv_phrase_table MSV_REMARK_LABEL_PHRASES; /* "explanation" */
extern const msv_phrase_table MSV_TEXT_LABEL_PHRASES;   /* "summary": the name of a field that holds sentences */
extern const msv_phrase_table MSV_CITATION_PHRASES;     /* "sources" */
extern const msv_phrase_table MSV_LEAD_IN_PHRASES;      /* "here is" */
extern const msv_phrase_table MSV_SIGN_OFF_PHRASES;     /* "let me know" */
extern const msv_phrase_table MSV_APOLOGY_PHRASES;      /* "I am sorry", at the start of a line */
extern const msv_phrase_table MSV_COMMENTARY_PHRASES;   /* "this is the", at the start of a line */
extern const msv_phrase_table MSV_SPEECH_VERB_PHRASES;  /* "said" */

/* ---- The context of a number (labels.c) ---- */

extern const msv_phrase_table MSV_CONCLUSION_PHRASES;       /* "therefore" */
extern const msv_phrase_table MSV_CONFIDENCE_PHRASES;       /* "confident" */
extern const msv_phrase_table MSV_RELATED_AMOUNT_PHRASES;   /* "subtotal" */
extern const msv_phrase_table MSV_REFERENCE_PREFIX_PHRASES; /* "page", before a number that is not a quantity */
extern const msv_phrase_table MSV_REFERENCE_SUFFIX_PHRASES; /* "o'clock", after one */
extern const msv_phrase_table MSV_MONTH_PHRASES;
extern const msv_phrase_table MSV_MULTIPLIER_PHRASES; /* "million" */

#endif
