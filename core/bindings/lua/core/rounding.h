/* Determines whether rounding a number to a double can change its validity under a schema. */
#ifndef MSV_BINDINGS_LUA_CORE_ROUNDING_H
#define MSV_BINDINGS_LUA_CORE_ROUNDING_H

#include "schema/rule.h"
#include <lua.h>
#include <math.h>

/* The doubles at which rounding matters to one schema. Rounding is monotonic, so it changes the result of a comparison
 * only when the number and the constant round to the same double. */
typedef struct msv_rounding_points {
  bool affects_all_numbers; /* the schema has `multipleOf`, `uniqueItems` or a container in an enum */
  uint64_t bloom_filter;    /* msv_get_rounding_bit of each constant; all ones if `affects_all_numbers` */
  size_t count;
  double constants[]; /* its bounds and enum members, sorted */
} msv_rounding_points;

/* Pushes the rounding points of `schema` as a userdata, and returns them. */
const msv_rounding_points *msv_lua_push_rounding_points(lua_State *L, const msv_schema *schema);

static inline uint64_t msv_get_rounding_bit(double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return msv_get_bloom_bit(bits * 0x9E3779B97F4A7C15U);
}

/* The slow path of msv_may_change_validity. */
bool msv_rounds_to_point(const msv_rounding_points *points, const msv_node *number, double rounded);

/* Rounding to an integer matters under `not`, `if` and `oneOf`. From 2^52 on, every double is an integer. */
static inline bool msv_is_integral(double number) {
  return fabs(number) >= 0x1p52 || (double)(int64_t)number == number;
}

/* Whether `rounded`, the nearest double to `number`, is a different number whose validity may differ. */
static inline bool msv_may_change_validity(const msv_rounding_points *points, const msv_node *number, double rounded) {
  return ((points->bloom_filter & msv_get_rounding_bit(rounded)) || msv_is_integral(rounded)) &&
         msv_rounds_to_point(points, number, rounded);
}

/* Whether `rule` accepts `value` after each number is rounded to a double. False if validation aborts. */
bool msv_accepts_rounded(msv_workspace *ws, const msv_rule *rule, const msv_node *value);

#endif
