/* Pairs and rows. The first byte picks the format and the separator. */
#include "codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  msv_format format = *data & 1 ? MSV_FORMAT_PAIRS : MSV_FORMAT_ROWS;
  msv_write_options style = {.format = format, .delimiter = "|;\n|"[*data >> 1 & 3], .has_header = true};
  return run_codec_case((codec_case){data + 1, size - 1, style, .strict = true});
}
