/* Verbs that the Go binding links against but that are not simulated. They fail with reason 2298. */
#include "wire.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define UNSUPPORTED(verb, ...)                                                  \
  void MQENTRY verb(MQHCONN hconn, __VA_ARGS__, PMQLONG cc, PMQLONG reason) {   \
    fail(MQRC_FUNCTION_NOT_SUPPORTED, cc, reason);                              \
  }

UNSUPPORTED(MQBEGIN, PMQVOID options)
UNSUPPORTED(MQCB, MQLONG operation, PMQVOID callback, MQHOBJ hobj, PMQVOID md, PMQVOID gmo)
UNSUPPORTED(MQCTL, MQLONG operation, PMQVOID options)
UNSUPPORTED(MQCRTMH, PMQVOID options, PMQHMSG hmsg)
UNSUPPORTED(MQDLTMH, PMQHMSG hmsg, PMQVOID options)
UNSUPPORTED(MQDLTMP, MQHMSG hmsg, PMQVOID options, PMQVOID name)
UNSUPPORTED(MQINQMP, MQHMSG hmsg, PMQVOID options, PMQVOID name, PMQVOID pd, PMQLONG type, MQLONG capacity, PMQVOID value,
            PMQLONG length)
UNSUPPORTED(MQSETMP, MQHMSG hmsg, PMQVOID options, PMQVOID name, PMQVOID pd, MQLONG type, MQLONG length, PMQVOID value)
UNSUPPORTED(MQPUT1, PMQVOID od, PMQVOID md, PMQVOID pmo, MQLONG length, PMQVOID buffer)
UNSUPPORTED(MQSET, MQHOBJ hobj, MQLONG count, PMQLONG selectors, MQLONG intCount, PMQLONG ints, MQLONG charLength,
            PMQCHAR chars)
UNSUPPORTED(MQSUB, PMQVOID sd, PMQHOBJ hobj, PMQHOBJ hsub)
UNSUPPORTED(MQSUBRQ, MQHOBJ hsub, MQLONG action, PMQVOID options)
