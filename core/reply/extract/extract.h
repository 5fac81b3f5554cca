/* Extracts the one JSON answer from a reply that has other text or broken syntax. */
#ifndef MSV_REPLY_EXTRACT_EXTRACT_H
#define MSV_REPLY_EXTRACT_EXTRACT_H

#include "reply/context.h"

/* Returns the repaired, coerced and valid answer in `reply->text`, allocated in `reply->ws`, and reports its
 * repairs. Otherwise fails and returns nullptr; the status is MSV_NO_ANSWER if no value is given as the answer. */
[[nodiscard]] const msv_node *msv_extract_json_answer(msv_reply *reply);

#endif
