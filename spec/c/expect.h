/* The assertion macro of the C tests, which aborts on failure. */
#ifndef MSV_EXPECT_H
#define MSV_EXPECT_H

#include <stdio.h>
#include <stdlib.h>

static inline void assert_at(bool condition, const char *expression, const char *file, int line) {
  if (!condition) {
    fprintf(stderr, "%s:%d: expected %s\n", file, line, expression);
    abort();
  }
}

#define EXPECT(condition) assert_at(condition, #condition, __FILE__, __LINE__)

#endif
