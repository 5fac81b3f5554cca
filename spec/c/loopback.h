/* A loopback HTTP server that runs in a thread, allocates nothing, and answers every request with "hello". */
#ifndef MSV_LOOPBACK_H
#define MSV_LOOPBACK_H

#include "expect.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct loopback_server {
  char url[64];
  int listen_fd;
  pthread_t thread;
} loopback_server;

static inline void *loopback_serve(void *context) {
  static const char response[] = "HTTP/1.1 103 Early Hints\r\n\r\n"
                                 "HTTP/1.1 200 OK\r\nContent-Length: 5\r\nConnection: close\r\n\r\nhello";
  const loopback_server *server = context;
  char request[1024];
  for (int client_fd; (client_fd = accept(server->listen_fd, nullptr, nullptr)) >= 0; close(client_fd))
    if (read(client_fd, request, sizeof request) > 0)
      send(client_fd, response, sizeof response - 1, MSG_NOSIGNAL);
  return nullptr;
}

static inline void loopback_start(loopback_server *server) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  socklen_t length = sizeof address;
  server->listen_fd = socket(AF_INET, SOCK_STREAM, 0);
  EXPECT(server->listen_fd >= 0);
  EXPECT(bind(server->listen_fd, (struct sockaddr *)&address, length) == 0 &&
         listen(server->listen_fd, SOMAXCONN) == 0);
  EXPECT(getsockname(server->listen_fd, (struct sockaddr *)&address, &length) == 0);
  snprintf(server->url, sizeof server->url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
  EXPECT(pthread_create(&server->thread, nullptr, loopback_serve, server) == 0);
}

static inline void loopback_stop(loopback_server *server) {
  shutdown(server->listen_fd, SHUT_RDWR);
  pthread_join(server->thread, nullptr);
  close(server->listen_fd);
}

#endif
