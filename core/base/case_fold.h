/* Unicode full case folding, shared by name matching and grounding. */
#ifndef MSV_BASE_CASE_FOLD_H
#define MSV_BASE_CASE_FOLD_H

#include <stddef.h>
#include <stdint.h>

constexpr int MSV_MAX_FOLDED_CODE_POINTS = 3;

/* Writes the case folding of `code_point` to `out` and returns the number of code points: U+00DF gives "ss". */
size_t msv_fold_case(uint32_t code_point, uint32_t out[MSV_MAX_FOLDED_CODE_POINTS]);

#endif
