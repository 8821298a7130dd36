/* Sockets and frames. A call costs one write and, for all but large messages, one read. */
#include "wire.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#define MAX_CONNECTIONS 1024

enum state { UNUSED, IDLE, BUSY };

/* Indexed by connection handle. No lock is shared, so connections run in parallel. */
static struct connection {
  atomic_int state;
  int socket;     /* -1 once broken */
  long overslept; /* in microseconds */
} connections[MAX_CONNECTIONS];

static void add_bytes(struct fields *fields, const void *bytes, MQLONG length) {
  if (length < 0 || length > (MQLONG)sizeof fields->bytes - fields->length) {
    fields->overflowed = 1;
  } else if (length > 0) {
    memcpy(fields->bytes + fields->length, bytes, length);
    fields->length += length;
  }
}

void add_number(struct fields *fields, MQLONG number) { add_bytes(fields, &number, sizeof number); }

void add_text(struct fields *fields, const void *text, MQLONG length) {
  add_number(fields, length);
  add_bytes(fields, text, length);
}

void add_padded(struct fields *fields, const char *text, MQLONG width) {
  MQLONG length = strnlen(text, width);
  while (length > 0 && text[length - 1] == ' ') length--;
  add_text(fields, text, length);
}

static int open_socket(char *address) {
  char *rest, *host = strtok_r(address, " ()", &rest), *port = host ? strtok_r(NULL, " ()", &rest) : NULL;
  struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM};
  if (!host || getaddrinfo(host, port ? port : "1414", &hints, &found) != 0) return -1;
  int fd = -1, on = 1;
  for (struct addrinfo *a = found; a && fd < 0; a = a->ai_next) {
    fd = socket(a->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (connect(fd, a->ai_addr, a->ai_addrlen) || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on))) {
      close(fd);
      fd = -1;
    }
  }
  freeaddrinfo(found);
  return fd;
}

MQHCONN dial(char *address) {
  int fd = open_socket(address);
  if (fd < 0) return MQHC_UNUSABLE_HCONN;
  for (MQHCONN hconn = 1; hconn < MAX_CONNECTIONS; hconn++) {
    int unused = UNUSED;
    if (atomic_compare_exchange_strong(&connections[hconn].state, &unused, IDLE)) {
      connections[hconn].socket = fd;
      return hconn;
    }
  }
  close(fd);
  return MQHC_UNUSABLE_HCONN;
}

static void close_socket(struct connection *c) {
  if (c->socket >= 0) close(c->socket);
  c->socket = -1;
}

void hang_up(MQHCONN hconn) {
  close_socket(&connections[hconn]);
  connections[hconn].state = UNUSED;
}

static void advance(struct iovec parts[2], size_t done) {
  for (int i = 0; i < 2; i++) {
    size_t step = done < parts[i].iov_len ? done : parts[i].iov_len;
    parts[i].iov_base = (char *)parts[i].iov_base + step;
    parts[i].iov_len -= step;
    done -= step;
  }
}

static int send_frame(int fd, struct frame *frame, const void *data) {
  struct iovec parts[2] = {{frame, sizeof *frame}, {(void *)data, frame->length}};
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    ssize_t sent = sendmsg(fd, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return 0;
    if (sent > 0) advance(parts, sent);
  }
  return 1;
}

/* Only one reply is ever on its way, so reading straight into the caller's buffer cannot take too much. */
static int receive_frame(int fd, struct frame *frame, void *data, MQLONG capacity) {
  struct iovec parts[2] = {{frame, sizeof *frame}, {data, capacity}};
  while (parts[0].iov_len > 0 || capacity - (MQLONG)parts[1].iov_len < frame->length) {
    ssize_t received = readv(fd, parts, 2);
    if (received == 0 || (received < 0 && errno != EINTR)) return 0;
    if (received > 0) advance(parts, received);
  }
  return 1;
}

static long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Takes what one wait overslept off the next, so that the mean is the latency asked for. */
static void hold_reply(struct connection *c, long delay) {
  if (delay <= 0) return;
  long until = microseconds() + delay - (c->overslept < delay / 2 ? c->overslept : delay / 2);
  struct timespec deadline = {until / 1000000, until % 1000000 * 1000};
  while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL) == EINTR) continue;
  c->overslept = microseconds() - until;
}

void exchange(MQHCONN hconn, struct frame *frame, const void *data, void *reply_data, MQLONG capacity,
              PMQLONG pCompCode, PMQLONG pReason) {
  if (hconn < 1 || hconn >= MAX_CONNECTIONS) return fail(MQRC_HCONN_ERROR, pCompCode, pReason);
  struct connection *c = &connections[hconn];
  int state = IDLE;
  if (!atomic_compare_exchange_strong(&c->state, &state, BUSY))
    return fail(state == BUSY ? MQRC_CALL_IN_PROGRESS : MQRC_HCONN_ERROR, pCompCode, pReason);

  int awaited = frame->verb != PUT || !(frame->options & MQPMO_ASYNC_RESPONSE);
  if (c->socket >= 0 && send_frame(c->socket, frame, data) &&
      (!awaited || receive_frame(c->socket, frame, reply_data, capacity))) {
    hold_reply(c, frame->delay);
    *pCompCode = awaited ? frame->completion : MQCC_OK;
    *pReason = awaited ? frame->reason : MQRC_NONE;
  } else {
    fail(MQRC_CONNECTION_BROKEN, pCompCode, pReason);
  }
  if (*pReason == MQRC_CONNECTION_BROKEN) close_socket(c);
  c->state = IDLE;
}
