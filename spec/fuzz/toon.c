/* The first byte picks the options. */
#include "codec.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  msv_write_options style = {
      .format = MSV_FORMAT_TOON, .indent = *data & 1 ? 2 : 1, .delimiter = ",|\t,"[*data >> 2 & 3]};
  return run_codec_case((codec_case){data + 1, size - 1, style, .strict = *data & 2});
}
