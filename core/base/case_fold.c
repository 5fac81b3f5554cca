#include "base/case_fold.h"
#include <utf8proc.h>

size_t msv_fold_case(uint32_t code_point, uint32_t out[MSV_MAX_FOLDED_CODE_POINTS]) {
  return (size_t)utf8proc_decompose_char((int32_t)code_point, (int32_t *)out, MSV_MAX_FOLDED_CODE_POINTS,
                                         UTF8PROC_CASEFOLD, nullptr);
}
