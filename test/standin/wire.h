/* The stand-in's side of mqsim's protocol; internal/mq/sim/frame.go is the other. */
#include <cmqc.h>
#include <cmqxc.h>

#pragma GCC visibility push(hidden)

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "frames are sent as they lie in memory");

#define MAX_MESSAGE_LENGTH 104857600

enum verb { CONNECT = 1, DISCONNECT, OPEN, CLOSE, GET, PUT, INQUIRE, STAT, COMMIT, BACK };

/* A frame is followed by `length` bytes of data. Its reply overwrites it. */
struct frame {
  union { MQLONG verb, completion; };
  MQLONG handle;
  union { MQLONG options, reason; };
  MQLONG value;
  MQLONG delay; /* in a reply: the microseconds to wait before returning it */
  MQLONG length;
  MQMD md;
  MQBYTE16 token;
};

/* Numbers and length-prefixed texts. What does not fit sets `overflowed`. */
struct fields {
  char bytes[16384];
  MQLONG length;
  int overflowed;
};

void add_number(struct fields *fields, MQLONG number);
void add_text(struct fields *fields, const void *text, MQLONG length);
/* Adds a fixed-width field, which ends at a NUL or with blanks. */
void add_padded(struct fields *fields, const char *text, MQLONG width);

/* Returns a connection to the first address of `host(port)` that answers, or MQHC_UNUSABLE_HCONN. */
MQHCONN dial(char *address);
void hang_up(MQHCONN hconn);

/* Sends a frame and its data. Unless it is an asynchronous put, waits for the reply and its data. */
void exchange(MQHCONN hconn, struct frame *frame, const void *data, void *reply_data, MQLONG capacity,
              PMQLONG pCompCode, PMQLONG pReason);

static inline void fail(MQLONG reason, PMQLONG pCompCode, PMQLONG pReason) {
  *pCompCode = MQCC_FAILED;
  *pReason = reason;
}

#pragma GCC visibility pop
