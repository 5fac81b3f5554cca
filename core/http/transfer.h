/* The state of one HTTP transfer, shared by the client's event loop and its owner thread. */
#ifndef MSV_HTTP_TRANSFER_H
#define MSV_HTTP_TRANSFER_H

#include "http/http.h"

#include <curl/curl.h>
#include <pthread.h>
#include <sys/queue.h>

/* Each group of fields says which thread may access it. */
struct msv_http_transfer {
  msv_http_client *client;
  pthread_mutex_t *lock; /* the client's */
  long tag;
  size_t max_body_size;
  bool is_streamed;

  /* Only the event loop accesses these once the transfer has started. */
  CURL *easy;
  struct curl_slist *headers;
  size_t received_size;
  bool is_added, is_too_large;
  TAILQ_ENTRY(msv_http_transfer) transfers_link;

  /* Guarded by `lock`. `head` is constant once `status` is set, and `error_message` once `state` is final. */
  msv_http_state state;
  long status;
  msv_byte_buffer head, body;
  char error_message[CURL_ERROR_SIZE];
  bool is_released, in_command_queue, in_event_queue;
  TAILQ_ENTRY(msv_http_transfer) command_queue_link, event_queue_link;

  /* Only the owner accesses this. It is the `body` of the last msv_http_event. */
  msv_byte_buffer delivered_body;
};

/* Copies `request`. Returns nullptr when out of memory. The caller frees the result with msv_http_transfer_free. */
[[nodiscard]] msv_http_transfer *msv_http_transfer_new(const msv_http_request *request);

/* Sets the final state from `result`, and enqueues an event. Takes the lock. */
void msv_http_transfer_finish(msv_http_transfer *transfer, CURLcode result);

/* `transfer` must not be in a multi handle or a queue. */
void msv_http_transfer_free(msv_http_transfer *transfer);

/* Queues `transfer` for msv_http_dequeue_event, unless it is queued or released. The caller must hold the lock. */
void msv_http_enqueue_event(msv_http_transfer *transfer);

#endif
