/* The HTTP client's own thread, with calls released at every stage of their life. Most useful under a sanitizer. */
#include "http/http.h"
#include "loopback.h"

constexpr int CALLS = 300;

/* Every third call is released at once, and another third at its first news. The rest must arrive whole. */
static void run_calls(msv_http_client *http, const msv_http_request *request, int wake_fd) {
  msv_http_transfer *calls[CALLS];
  size_t received[CALLS] = {};
  for (long tag = 0; tag < CALLS; tag++) {
    calls[tag] = msv_http_start_transfer(http, request, tag);
    EXPECT(calls[tag] != nullptr);
    if (tag % 3 == 0)
      msv_http_release_transfer(calls[tag]);
  }
  char wakeups[64];
  for (int running = CALLS / 3 * 2; running > 0;) {
    EXPECT(read(wake_fd, wakeups, sizeof wakeups) > 0);
    for (long tag; msv_http_dequeue_event(http, &tag);) {
      EXPECT(tag % 3 != 0);
      msv_http_event news = msv_http_read_event(calls[tag]);
      received[tag] += news.body->size;
      if (tag % 3 == 2 && news.state == MSV_HTTP_RUNNING)
        continue;
      EXPECT(tag % 3 == 1 || (news.state == MSV_HTTP_COMPLETE && news.status == 200 && received[tag] == 5));
      msv_http_release_transfer(calls[tag]);
      running--;
    }
  }
}

int main(void) {
  loopback_server server;
  loopback_start(&server);
  int wake[2] = {-1, -1};
  msv_http_client *http = msv_http_client_new(true);
  EXPECT(http && socketpair(AF_UNIX, SOCK_STREAM, 0, wake) == 0);
  msv_http_set_wakeup_fd(http, wake[1]);
  msv_http_request request = {.url = server.url,
                              .headers = "A: b\n",
                              .timeout_ms = 60000,
                              .max_body_size = 5,
                              .is_streamed = true,
                              .bypasses_proxy = true};
  run_calls(http, &request, wake[0]);
  /* This one is left for the client to free. */
  EXPECT(msv_http_start_transfer(http, &request, 0) != nullptr);
  msv_http_client_free(http);
  loopback_stop(&server);
  return 0;
}
