/* An HTTP client that runs concurrent transfers on one libcurl multi handle.
 *
 * Only one thread, the owner, may call these functions. The event loop runs either in that thread, during
 * msv_http_poll, or in a thread that the client starts. */
#ifndef MSV_HTTP_HTTP_H
#define MSV_HTTP_HTTP_H

#include "http/byte_buffer.h"

typedef struct msv_http_client msv_http_client;
typedef struct msv_http_transfer msv_http_transfer;

/* msv_http_start_transfer copies every field. */
typedef struct msv_http_request {
  const char *url;
  const char *method;  /* if nullptr: POST with a body, else GET */
  const char *headers; /* "name: value" lines, each terminated by "\n" */
  const char *body;
  size_t body_size;
  const char *ca_file; /* if nullptr: the system's certificates */
  long connect_timeout_ms, timeout_ms;
  size_t max_body_size;
  bool is_streamed;    /* enqueue an event for each chunk, not only at the end */
  bool bypasses_proxy; /* ignore the proxy environment variables */
} msv_http_request;

/* The states after MSV_HTTP_COMPLETE are errors. */
typedef enum msv_http_state : uint8_t {
  MSV_HTTP_RUNNING,
  MSV_HTTP_COMPLETE,
  MSV_HTTP_BAD_URL,
  MSV_HTTP_NO_CONNECTION,
  MSV_HTTP_TLS_ERROR,
  MSV_HTTP_TIMEOUT,
  MSV_HTTP_INTERRUPTED,
  MSV_HTTP_TOO_LARGE,
} msv_http_state;

/* A snapshot of a transfer. The transfer owns the pointers, which are valid until its next msv_http_read_event or
 * its release. */
typedef struct msv_http_event {
  msv_http_state state;
  const char *error_message;   /* from libcurl, in an error state */
  long status;                 /* 0 until all the response headers have arrived */
  const msv_byte_buffer *head; /* the header lines, once `status` is set */
  const msv_byte_buffer *body; /* the bytes received since the last msv_http_read_event */
} msv_http_event;

/* Returns nullptr on failure. The caller frees the result with msv_http_client_free. If `has_thread`, the client
 * must not be used across a fork. */
[[nodiscard]] msv_http_client *msv_http_client_new(bool has_thread);

/* Also frees the transfers that were not released. `client` must not be nullptr. */
void msv_http_client_free(msv_http_client *client);

/* Returns a transfer that the caller releases with msv_http_release_transfer, or nullptr when out of memory.
 * msv_http_dequeue_event identifies it by `tag`. */
[[nodiscard]] msv_http_transfer *msv_http_start_transfer(msv_http_client *client, const msv_http_request *request,
                                                         long tag);

/* Cancels `transfer` if it is running, and frees it. */
void msv_http_release_transfer(msv_http_transfer *transfer);

/* For a client without a thread: waits up to `timeout_ms` for the network, and advances the transfers. A signal ends
 * the wait. */
void msv_http_poll(msv_http_client *client, int timeout_ms);

/* For a client with a thread: sends one byte to the socket `fd` whenever the event queue becomes non-empty. The
 * client owns `fd`, and closes the previous one. -1 disables the wakeup. */
void msv_http_set_wakeup_fd(msv_http_client *client, int fd);

/* Sets *tag to that of the next transfer with an event. Returns false if there is none. */
bool msv_http_dequeue_event(msv_http_client *client, long *tag);

/* Returns the state of `transfer`, and consumes the body bytes received so far. */
msv_http_event msv_http_read_event(msv_http_transfer *transfer);

#endif
