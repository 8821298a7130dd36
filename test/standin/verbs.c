/* The verbs that work on a connection. Options go to the simulator as they came. */
#include "wire.h"

#include <string.h>
#include <unistd.h>

#define POLL_MILLISECONDS 20

static size_t length_of(const MQMD *md) { return md->Version == 1 ? MQMD_LENGTH_1 : MQMD_LENGTH_2; }

/* Frames carry version 2, whichever the program uses. */
static int import_md(MQMD *to, const MQMD *md) {
  if (memcmp(md->StrucId, MQMD_STRUC_ID, 4) || md->Version < 1 || md->Version > 2) return 0;
  *to = (MQMD){MQMD_DEFAULT};
  memcpy(to, md, length_of(md));
  to->Version = 2;
  return 1;
}

static void export_md(MQMD *md, MQMD *from) {
  from->Version = md->Version;
  memcpy(md, from, length_of(md));
}

void MQENTRY MQOPEN(MQHCONN hconn, PMQVOID pObjDesc, MQLONG options, PMQHOBJ pHobj, PMQLONG pCompCode, PMQLONG pReason) {
  MQOD *od = pObjDesc;
  *pHobj = MQHO_UNUSABLE_HOBJ;
  if (od->ObjectType != MQOT_Q && od->ObjectType != MQOT_Q_MGR) return fail(MQRC_OBJECT_TYPE_ERROR, pCompCode, pReason);
  if (od->ObjectType == MQOT_Q && (od->ObjectName[0] == 0 || od->ObjectName[0] == ' '))
    return fail(MQRC_UNKNOWN_OBJECT_NAME, pCompCode, pReason);
  struct fields names = {0};
  add_padded(&names, od->ObjectName, od->ObjectType == MQOT_Q ? MQ_Q_NAME_LENGTH : 0);
  add_padded(&names, od->ObjectQMgrName, MQ_Q_MGR_NAME_LENGTH);
  struct frame frame = {.verb = OPEN, .options = options, .length = names.length};
  exchange(hconn, &frame, names.bytes, NULL, 0, pCompCode, pReason);
  if (*pCompCode != MQCC_FAILED) *pHobj = frame.handle;
}

void MQENTRY MQCLOSE(MQHCONN hconn, PMQHOBJ pHobj, MQLONG options, PMQLONG pCompCode, PMQLONG pReason) {
  exchange(hconn, &(struct frame){.verb = CLOSE, .handle = *pHobj, .options = options}, NULL, NULL, 0, pCompCode, pReason);
  if (*pCompCode == MQCC_OK) *pHobj = MQHO_UNUSABLE_HOBJ;
}

/* Keeps in the frame only the identifiers to match on. Returns a reason code. */
static MQLONG select_message(struct frame *frame, const MQGMO *gmo) {
  MQLONG match = gmo->Version >= 2 ? gmo->MatchOptions : MQMO_MATCH_MSG_ID | MQMO_MATCH_CORREL_ID;
  if (match & ~(MQMO_MATCH_MSG_ID | MQMO_MATCH_CORREL_ID | MQMO_MATCH_MSG_TOKEN)) return MQRC_MATCH_OPTIONS_ERROR;
  if (!(match & MQMO_MATCH_MSG_ID)) memset(frame->md.MsgId, 0, MQ_MSG_ID_LENGTH);
  if (!(match & MQMO_MATCH_CORREL_ID)) memset(frame->md.CorrelId, 0, MQ_CORREL_ID_LENGTH);
  if (match & MQMO_MATCH_MSG_TOKEN) {
    if (gmo->Version < 3) return MQRC_WRONG_GMO_VERSION;
    if (gmo->Options & MQGMO_WAIT) return MQRC_MSG_TOKEN_ERROR;
    memcpy(frame->token, gmo->MsgToken, MQ_MSG_TOKEN_LENGTH);
  }
  return MQRC_NONE;
}

void MQENTRY MQGET(MQHCONN hconn, MQHOBJ hobj, PMQVOID pMsgDesc, PMQVOID pGetMsgOpts, MQLONG capacity, PMQVOID pBuffer,
                   PMQLONG pDataLength, PMQLONG pCompCode, PMQLONG pReason) {
  MQGMO *gmo = pGetMsgOpts;
  struct frame reply, request = {.verb = GET, .handle = hobj, .options = gmo->Options, .value = capacity};
  if (capacity < 0) return fail(MQRC_BUFFER_LENGTH_ERROR, pCompCode, pReason);
  MQLONG refusal = import_md(&request.md, pMsgDesc) ? select_message(&request, gmo) : MQRC_MD_ERROR;
  if (refusal) return fail(refusal, pCompCode, pReason);

  for (long waited = 0;; waited += POLL_MILLISECONDS) {
    reply = request;
    exchange(hconn, &reply, NULL, pBuffer, capacity, pCompCode, pReason);
    int waiting = (gmo->Options & MQGMO_WAIT) && (gmo->WaitInterval == MQWI_UNLIMITED || waited < gmo->WaitInterval);
    if (*pReason != MQRC_NO_MSG_AVAILABLE || !waiting) break;
    usleep(POLL_MILLISECONDS * 1000);
  }
  if (*pCompCode == MQCC_FAILED) return;
  export_md(pMsgDesc, &reply.md);
  *pDataLength = reply.value;
  if (gmo->Version >= 3) {
    memcpy(gmo->MsgToken, reply.token, MQ_MSG_TOKEN_LENGTH);
    gmo->ReturnedLength = reply.length;
  }
}

void MQENTRY MQPUT(MQHCONN hconn, MQHOBJ hobj, PMQVOID pMsgDesc, PMQVOID pPutMsgOpts, MQLONG length, PMQVOID pBuffer,
                   PMQLONG pCompCode, PMQLONG pReason) {
  MQPMO *pmo = pPutMsgOpts;
  struct frame frame = {.verb = PUT, .handle = hobj, .options = pmo->Options, .value = pmo->Context, .length = length};
  if (length < 0) return fail(MQRC_BUFFER_LENGTH_ERROR, pCompCode, pReason);
  if (length > MAX_MESSAGE_LENGTH) return fail(MQRC_DATA_LENGTH_ERROR, pCompCode, pReason);
  if (!import_md(&frame.md, pMsgDesc)) return fail(MQRC_MD_ERROR, pCompCode, pReason);
  exchange(hconn, &frame, pBuffer, NULL, 0, pCompCode, pReason);
  if (*pCompCode != MQCC_FAILED) export_md(pMsgDesc, &frame.md);
}

static void copy_up_to(void *to, MQLONG capacity, const char *from, MQLONG length) {
  if (capacity > 0) memcpy(to, from, length < capacity ? length : capacity);
}

void MQENTRY MQINQ(MQHCONN hconn, MQHOBJ hobj, MQLONG count, PMQLONG pSelectors, MQLONG intCount, PMQLONG pIntAttrs,
                   MQLONG charLength, PMQCHAR pCharAttrs, PMQLONG pCompCode, PMQLONG pReason) {
  enum { MAX_SELECTORS = 256, WORD = sizeof(MQLONG) };
  char answers[MAX_SELECTORS * MQ_OBJECT_NAME_LENGTH];
  if (count < 0 || count > MAX_SELECTORS) return fail(MQRC_SELECTOR_COUNT_ERROR, pCompCode, pReason);
  struct frame frame = {.verb = INQUIRE, .handle = hobj, .length = count * WORD};
  exchange(hconn, &frame, pSelectors, answers, sizeof answers, pCompCode, pReason);
  if (*pCompCode == MQCC_FAILED) return;
  MQLONG numbers = frame.value * WORD;
  copy_up_to(pIntAttrs, intCount * WORD, answers, numbers);
  copy_up_to(pCharAttrs, charLength, answers + numbers, frame.length - numbers);
}

void MQENTRY MQSTAT(MQHCONN hconn, MQLONG type, PMQVOID pStatus, PMQLONG pCompCode, PMQLONG pReason) {
  MQSTS *sts = pStatus;
  struct { MQLONG succeeded, warned, failed, reason; } status;
  if (type != MQSTAT_TYPE_ASYNC_ERROR) return fail(MQRC_STAT_TYPE_ERROR, pCompCode, pReason);
  exchange(hconn, &(struct frame){.verb = STAT}, NULL, &status, sizeof status, pCompCode, pReason);
  if (*pCompCode == MQCC_FAILED) return;
  sts->PutSuccessCount = status.succeeded;
  sts->PutWarningCount = status.warned;
  sts->PutFailureCount = status.failed;
  sts->CompCode = status.failed ? MQCC_FAILED : status.warned ? MQCC_WARNING : MQCC_OK;
  sts->Reason = status.reason;
}

void MQENTRY MQCMIT(MQHCONN hconn, PMQLONG pCompCode, PMQLONG pReason) {
  exchange(hconn, &(struct frame){.verb = COMMIT}, NULL, NULL, 0, pCompCode, pReason);
}

void MQENTRY MQBACK(MQHCONN hconn, PMQLONG pCompCode, PMQLONG pReason) {
  exchange(hconn, &(struct frame){.verb = BACK}, NULL, NULL, 0, pCompCode, pReason);
}
