/* The event loop. Only the loop touches the multi handle; the owner leaves it orders (start, release) in a queue. */
#include "http/transfer.h"

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

constexpr int EVENTS_AT_ONCE = 256;
constexpr int IDLE_CONNECTIONS = 256;
constexpr int NO_TIMER = -1;

TAILQ_HEAD(call_list, msv_http_transfer);

struct msv_http_client {
  CURLM *multi; /* nullptr until a call needs it */
  int epoll_fd, orders_fd;
  int64_t timer_due_ms;
  struct call_list transfers;
  bool has_thread;
  pthread_t thread;

  pthread_mutex_t lock; /* guards what follows */
  struct call_list orders, news;
  int wake_fd;
  bool stopping;
};

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int on_timer([[maybe_unused]] CURLM *multi, long timeout_ms, void *context) {
  ((msv_http_client *)context)->timer_due_ms = timeout_ms < 0 ? NO_TIMER : now_ms() + timeout_ms;
  return 0;
}

/* A socket that cannot be watched lets its call time out. Reporting that to libcurl would fail every call. */
static int on_socket([[maybe_unused]] CURL *easy, curl_socket_t fd, int wanted, void *context,
                     [[maybe_unused]] void *socket_context) {
  int epoll_fd = ((msv_http_client *)context)->epoll_fd;
  struct epoll_event event = {.data.fd = fd};
  event.events = (wanted & CURL_POLL_IN ? EPOLLIN : 0) | (wanted & CURL_POLL_OUT ? EPOLLOUT : 0);
  if (wanted == CURL_POLL_REMOVE)
    epoll_ctl(epoll_fd, EPOLL_CTL_DEL, fd, nullptr);
  else if (epoll_ctl(epoll_fd, EPOLL_CTL_ADD, fd, &event) != 0 && errno == EEXIST)
    epoll_ctl(epoll_fd, EPOLL_CTL_MOD, fd, &event);
  return 0;
}

void msv_http_enqueue_event(msv_http_transfer *transfer) {
  msv_http_client *client = transfer->client;
  if (transfer->in_event_queue || transfer->is_released)
    return;
  if (TAILQ_EMPTY(&client->news) && client->wake_fd >= 0)
    send(client->wake_fd, "!", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
  TAILQ_INSERT_TAIL(&client->news, transfer, event_queue_link);
  transfer->in_event_queue = true;
}

static void drop_transfer(msv_http_client *http, msv_http_transfer *call) {
  if (call->is_added) {
    curl_multi_remove_handle(http->multi, call->easy);
    TAILQ_REMOVE(&http->transfers, call, transfers_link);
  }
  msv_http_transfer_free(call);
}

static CURLM *new_multi(msv_http_client *http) {
  CURLM *multi = curl_multi_init();
  if (multi) {
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, http);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, on_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, http);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)IDLE_CONNECTIONS);
  }
  return multi;
}

static void add_transfer(msv_http_client *http, msv_http_transfer *call) {
  TAILQ_INSERT_TAIL(&http->transfers, call, transfers_link);
  call->is_added = true;
  if (!http->multi)
    http->multi = new_multi(http);
  if (!http->multi || curl_multi_add_handle(http->multi, call->easy) != CURLM_OK)
    msv_http_transfer_finish(call, CURLE_OUT_OF_MEMORY);
}

/* False once the client is stopping. */
static bool obey_orders(msv_http_client *http) {
  for (;;) {
    pthread_mutex_lock(&http->lock);
    msv_http_transfer *call = TAILQ_FIRST(&http->orders);
    bool stopping = http->stopping, released = call && call->is_released;
    if (call) {
      TAILQ_REMOVE(&http->orders, call,
                   command_queue_link); // NOLINT(clang-analyzer-unix.Malloc): it misreads TAILQ_REMOVE
      call->in_command_queue = false;
    }
    pthread_mutex_unlock(&http->lock);
    if (!call)
      return !stopping;
    if (released)
      drop_transfer(http, call);
    else
      add_transfer(http, call);
  }
}

static void finish_transfers(msv_http_client *http) {
  int left;
  for (CURLMsg *message; http->multi && (message = curl_multi_info_read(http->multi, &left));) {
    char *call = nullptr;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &call);
    if (message->msg == CURLMSG_DONE)
      msv_http_transfer_finish((msv_http_transfer *)call, message->data.result);
  }
}

static int shorten_to_timer(const msv_http_client *http, int timeout_ms) {
  if (http->timer_due_ms == NO_TIMER)
    return timeout_ms;
  int64_t left = http->timer_due_ms - now_ms();
  if (left <= 0)
    return 0;
  return timeout_ms >= 0 && timeout_ms < left ? timeout_ms : (int)(left < INT32_MAX ? left : INT32_MAX);
}

/* A multi handle that has failed must not be driven again, so its calls fail with it and later ones get a new one. */
static void drop_multi(msv_http_client *http) {
  finish_transfers(http);
  msv_http_transfer *call;
  TAILQ_FOREACH(call, &http->transfers, transfers_link) {
    curl_multi_remove_handle(http->multi, call->easy);
    if (call->state == MSV_HTTP_RUNNING)
      msv_http_transfer_finish(call, CURLE_OUT_OF_MEMORY);
  }
  curl_multi_cleanup(http->multi);
  http->multi = nullptr;
  http->timer_due_ms = NO_TIMER;
}

static void drive(msv_http_client *http, curl_socket_t fd, int ready) {
  int running;
  if (http->multi && curl_multi_socket_action(http->multi, fd, ready, &running) != CURLM_OK)
    drop_multi(http);
}

/* Some libcurl versions do not call on_timer again after a timer that fired a moment early, so ask. */
static void fire_timer(msv_http_client *http) {
  long timeout_ms = -1;
  drive(http, CURL_SOCKET_TIMEOUT, 0);
  if (http->multi)
    curl_multi_timeout(http->multi, &timeout_ms);
  on_timer(http->multi, timeout_ms, http);
}

void msv_http_poll(msv_http_client *client, int timeout_ms) {
  struct epoll_event events[EVENTS_AT_ONCE];
  int count = epoll_wait(client->epoll_fd, events, EVENTS_AT_ONCE, shorten_to_timer(client, timeout_ms));
  for (int i = 0; i < count; i++) {
    int fd = events[i].data.fd;
    uint32_t ready = events[i].events;
    eventfd_t nudges;
    if (fd == client->orders_fd)
      eventfd_read(fd, &nudges);
    else
      drive(client, fd,
            (ready & (EPOLLIN | EPOLLHUP | EPOLLERR) ? CURL_CSELECT_IN : 0) |
                (ready & EPOLLOUT ? CURL_CSELECT_OUT : 0));
  }
  if (client->timer_due_ms != NO_TIMER && client->timer_due_ms <= now_ms())
    fire_timer(client);
  finish_transfers(client);
}

static void *run_loop(void *http) {
  while (obey_orders(http))
    msv_http_poll(http, -1);
  return nullptr;
}

/* The thread blocks every signal: they are the host's, and must interrupt the host's own wait. */
static bool start_thread(msv_http_client *http) {
  http->orders_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  struct epoll_event event = {.events = EPOLLIN, .data.fd = http->orders_fd};
  if (http->orders_fd < 0 || epoll_ctl(http->epoll_fd, EPOLL_CTL_ADD, http->orders_fd, &event) != 0)
    return false;
  sigset_t all, earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  http->has_thread = pthread_create(&http->thread, nullptr, run_loop, http) == 0;
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  return http->has_thread;
}

msv_http_client *msv_http_client_new(bool has_thread) {
  msv_http_client *client = calloc(1, sizeof *client);
  if (!client || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
    free(client);
    return nullptr;
  }
  client->orders_fd = client->wake_fd = -1;
  client->timer_due_ms = NO_TIMER;
  TAILQ_INIT(&client->transfers);
  TAILQ_INIT(&client->orders);
  TAILQ_INIT(&client->news);
  pthread_mutex_init(&client->lock, nullptr);
  client->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
  if (client->epoll_fd >= 0 && (!has_thread || start_thread(client)))
    return client;
  msv_http_client_free(client);
  return nullptr;
}

static void close_if_open(int fd) {
  if (fd >= 0)
    close(fd);
}

void msv_http_client_free(msv_http_client *client) {
  if (client->has_thread) {
    pthread_mutex_lock(&client->lock);
    client->stopping = true;
    pthread_mutex_unlock(&client->lock);
    eventfd_write(client->orders_fd, 1);
    pthread_join(client->thread, nullptr);
  }
  for (msv_http_transfer *transfer = TAILQ_FIRST(&client->transfers), *next; transfer; transfer = next) {
    next = TAILQ_NEXT(transfer, transfers_link);
    drop_transfer(client, transfer);
  }
  curl_multi_cleanup(client->multi);
  curl_global_cleanup();
  close_if_open(client->epoll_fd);
  close_if_open(client->orders_fd);
  close_if_open(client->wake_fd);
  pthread_mutex_destroy(&client->lock);
  free(client);
}

/* After an order to release, the loop may free the call at any moment. */
static void give_order(msv_http_client *http, msv_http_transfer *call, bool release) {
  pthread_mutex_lock(&http->lock);
  bool loop_may_sleep = TAILQ_EMPTY(&http->orders);
  if (release && call->in_event_queue)
    TAILQ_REMOVE(&http->news, call, event_queue_link);
  if (!call->in_command_queue)
    TAILQ_INSERT_TAIL(&http->orders, call, command_queue_link);
  call->in_command_queue = true;
  call->is_released = release;
  pthread_mutex_unlock(&http->lock);
  if (!http->has_thread)
    obey_orders(http);
  else if (loop_may_sleep)
    eventfd_write(http->orders_fd, 1);
}

msv_http_transfer *msv_http_start_transfer(msv_http_client *client, const msv_http_request *request, long tag) {
  msv_http_transfer *transfer = msv_http_transfer_new(request);
  if (!transfer)
    return nullptr;
  transfer->client = client;
  transfer->lock = &client->lock;
  transfer->tag = tag;
  give_order(client, transfer, false);
  return transfer;
}

void msv_http_release_transfer(msv_http_transfer *transfer) {
  give_order(transfer->client, transfer, true);
}

void msv_http_set_wakeup_fd(msv_http_client *client, int fd) {
  pthread_mutex_lock(&client->lock);
  close_if_open(client->wake_fd);
  client->wake_fd = fd;
  pthread_mutex_unlock(&client->lock);
}

bool msv_http_dequeue_event(msv_http_client *client, long *tag) {
  pthread_mutex_lock(&client->lock);
  msv_http_transfer *transfer = TAILQ_FIRST(&client->news);
  if (transfer) {
    TAILQ_REMOVE(&client->news, transfer, event_queue_link);
    transfer->in_event_queue = false;
    *tag = transfer->tag;
  }
  pthread_mutex_unlock(&client->lock);
  return transfer != nullptr;
}
