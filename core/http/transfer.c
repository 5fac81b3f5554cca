#include "http/transfer.h"

#include <fcntl.h>
#include <stdio.h>

constexpr int MAX_HEAD = 256 * 1024;

static size_t on_header(char *line, size_t size, size_t count, void *context) {
  msv_http_transfer *call = context;
  size_t length = size * count;
  if (call->status != 0) /* a trailer */
    return length;
  if (line[0] != '\r' && line[0] != '\n') {
    call->is_too_large = call->head.size + length > MAX_HEAD;
    return !call->is_too_large && msv_byte_buffer_append(&call->head, line, length) ? length : 0;
  }
  long status = 0;
  curl_easy_getinfo(call->easy, CURLINFO_RESPONSE_CODE, &status);
  if (status < 200) { /* an interim response: the real head follows */
    call->head.size = 0;
    return length;
  }
  pthread_mutex_lock(call->lock);
  call->status = status;
  if (call->is_streamed)
    msv_http_enqueue_event(call);
  pthread_mutex_unlock(call->lock);
  return length;
}

static size_t on_body(char *chunk, size_t size, size_t count, void *context) {
  msv_http_transfer *call = context;
  size_t length = size * count;
  call->received_size += length;
  call->is_too_large = call->received_size > call->max_body_size;
  if (call->is_too_large)
    return 0;
  pthread_mutex_lock(call->lock);
  bool stored = msv_byte_buffer_append(&call->body, chunk, length);
  if (call->is_streamed)
    msv_http_enqueue_event(call);
  pthread_mutex_unlock(call->lock);
  return stored ? length : 0;
}

/* A child process that kept the socket open would keep a cancelled model generating. */
static int on_new_socket([[maybe_unused]] void *context, curl_socket_t fd, [[maybe_unused]] curlsocktype purpose) {
  fcntl(fd, F_SETFD, FD_CLOEXEC);
  return CURL_SOCKOPT_OK;
}

static bool add_header(msv_http_transfer *call, const char *line) {
  struct curl_slist *headers = curl_slist_append(call->headers, line);
  if (headers)
    call->headers = headers;
  return headers != nullptr;
}

static bool set_headers(msv_http_transfer *call, const char *lines) {
  char *copy = strdup(lines), *rest = nullptr;
  /* "Expect:" spares a large body the round trip of 100-continue. */
  bool added = copy && add_header(call, "Expect:");
  for (char *line = copy; added && (line = strtok_r(line, "\n", &rest)); line = nullptr)
    added = add_header(call, line);
  free(copy);
  return added && curl_easy_setopt(call->easy, CURLOPT_HTTPHEADER, call->headers) == CURLE_OK;
}

static bool set_trust(CURL *easy, const char *ca_file) {
  /* Only with no directory set does libcurl cache the parsed certificates, which are most of a handshake's cost. */
  if (ca_file || curl_version_info(CURLVERSION_NOW)->cainfo)
    curl_easy_setopt(easy, CURLOPT_CAPATH, (const char *)nullptr);
  return !ca_file || curl_easy_setopt(easy, CURLOPT_CAINFO, ca_file) == CURLE_OK;
}

static bool set_protocols(CURL *easy) {
#if CURL_AT_LEAST_VERSION(7, 85, 0)
  return curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https") == CURLE_OK;
#else
  return curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS)) == CURLE_OK;
#endif
}

static bool set_body(CURL *easy, const msv_http_request *request) {
  return curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->body_size) == CURLE_OK &&
         curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, request->body) == CURLE_OK;
}

/* Redirects stay off, as is libcurl's default: following one would hand the key and the prompt to another address. */
static bool configure(msv_http_transfer *call, const msv_http_request *request) {
  CURL *easy = call->easy;
  curl_easy_setopt(easy, CURLOPT_PRIVATE, call);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, call->error_message);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, call);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, call);
  curl_easy_setopt(easy, CURLOPT_SOCKOPTFUNCTION, on_new_socket);
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  /* Otherwise cancelling a call waits for its name lookup, and holds up every other call. */
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
  curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT_MS, request->connect_timeout_ms);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, request->timeout_ms);
  return set_protocols(easy) && set_trust(easy, request->ca_file) && set_headers(call, request->headers) &&
         curl_easy_setopt(easy, CURLOPT_URL, request->url) == CURLE_OK &&
         curl_easy_setopt(easy, CURLOPT_USERAGENT, "moonsieve") == CURLE_OK &&
         curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method) == CURLE_OK &&
         curl_easy_setopt(easy, CURLOPT_PROXY, request->bypasses_proxy ? "" : nullptr) == CURLE_OK &&
         (!request->body || set_body(easy, request));
}

msv_http_transfer *msv_http_transfer_new(const msv_http_request *request) {
  msv_http_transfer *transfer = calloc(1, sizeof *transfer);
  if (!transfer)
    return nullptr;
  transfer->max_body_size = request->max_body_size;
  transfer->is_streamed = request->is_streamed;
  transfer->easy = curl_easy_init();
  if (transfer->easy && configure(transfer, request))
    return transfer;
  msv_http_transfer_free(transfer);
  return nullptr;
}

static msv_http_state state_after(const msv_http_transfer *call, CURLcode result) {
  if (call->is_too_large)
    return MSV_HTTP_TOO_LARGE;
  switch (result) {
  case CURLE_OK:
    return call->status != 0 ? MSV_HTTP_COMPLETE : MSV_HTTP_INTERRUPTED;
  case CURLE_URL_MALFORMAT:
    return MSV_HTTP_BAD_URL;
  case CURLE_COULDNT_RESOLVE_PROXY:
  case CURLE_COULDNT_RESOLVE_HOST:
  case CURLE_COULDNT_CONNECT:
  case CURLE_SSL_CONNECT_ERROR:
    return MSV_HTTP_NO_CONNECTION;
  case CURLE_PEER_FAILED_VERIFICATION:
  case CURLE_SSL_CACERT_BADFILE:
    return MSV_HTTP_TLS_ERROR;
  case CURLE_OPERATION_TIMEDOUT: {
    curl_off_t ready_after = 0;
    curl_easy_getinfo(call->easy, CURLINFO_PRETRANSFER_TIME_T, &ready_after);
    return ready_after > 0 ? MSV_HTTP_TIMEOUT : MSV_HTTP_NO_CONNECTION;
  }
  default:
    return MSV_HTTP_INTERRUPTED;
  }
}

void msv_http_transfer_finish(msv_http_transfer *transfer, CURLcode result) {
  msv_http_state state = state_after(transfer, result);
  curl_easy_setopt(transfer->easy, CURLOPT_ERRORBUFFER, nullptr);
  if (transfer->error_message[0] == '\0')
    snprintf(transfer->error_message, sizeof transfer->error_message, "%s",
             result ? curl_easy_strerror(result) : "The head was cut off");
  pthread_mutex_lock(transfer->lock);
  transfer->state = state;
  msv_http_enqueue_event(transfer);
  pthread_mutex_unlock(transfer->lock);
}

msv_http_event msv_http_read_event(msv_http_transfer *transfer) {
  msv_byte_buffer spare = transfer->delivered_body;
  spare.size = 0;
  pthread_mutex_lock(transfer->lock);
  transfer->delivered_body = transfer->body;
  transfer->body = spare;
  msv_http_event news = {transfer->state, transfer->error_message, transfer->status, &transfer->head,
                         &transfer->delivered_body};
  pthread_mutex_unlock(transfer->lock);
  return news;
}

void msv_http_transfer_free(msv_http_transfer *transfer) {
  curl_easy_cleanup(transfer->easy);
  curl_slist_free_all(transfer->headers);
  free(transfer->head.data);
  free(transfer->body.data);
  free(transfer->delivered_body.data);
  free(transfer);
}
