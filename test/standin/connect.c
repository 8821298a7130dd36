/* MQCONNX and MQDISC. As in IBM's client, a field counts only if its structure's version covers it. */
#include "wire.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct structures {
  MQCNO cno;
  MQCD cd;
  MQCSP csp;
  MQSCO sco;
};

/* MQ finds variable data by pointer or, failing that, by its offset from the structure. */
static const void *locate(const void *structure, const void *pointer, MQLONG offset) {
  return pointer ? pointer : offset ? (const char *)structure + offset : NULL;
}

#define FIND(s, since, name) ((s)->Version >= (since) ? locate(s, (s)->name##Ptr, (s)->name##Offset) : NULL)
#define ADD_VARIABLE(fields, s, since, name) \
  add_text(fields, FIND(s, since, name), FIND(s, since, name) ? (s)->name##Length : 0)
#define ADD_FIXED(fields, s, since, name) add_padded(fields, (s)->name, (s)->Version >= (since) ? sizeof(s)->name : 0)

/* The order is that of parseConnect in internal/mq/sim/server.go. Returns a reason code. */
static MQLONG describe(struct fields *fields, const char *manager, const MQCNO *cno, const MQCD *cd) {
  static const struct structures absent;
  const MQCSP *csp = FIND(cno, 5, SecurityParms);
  const MQSCO *sco = FIND(cno, 4, SSLConfig);
  if (csp && memcmp(csp->StrucId, MQCSP_STRUC_ID, 4)) return MQRC_CSP_ERROR;
  if (sco && memcmp(sco->StrucId, MQSCO_STRUC_ID, 4)) return MQRC_SCO_ERROR;
  if (!cd) cd = &absent.cd;
  if (!csp) csp = &absent.csp;
  if (!sco) sco = &absent.sco;

  MQLONG numbers[] = {cno->Version, cd->Version,      csp->Version,           sco->Version,
                      cno->Options, cd->MaxMsgLength, csp->AuthenticationType};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) add_number(fields, numbers[i]);
  add_padded(fields, manager, MQ_Q_MGR_NAME_LENGTH);
  ADD_FIXED(fields, cno, 7, ApplName);
  ADD_VARIABLE(fields, cno, 6, CCDTUrl);
  ADD_FIXED(fields, cd, 1, ChannelName);
  ADD_FIXED(fields, cd, 2, ConnectionName);
  ADD_FIXED(fields, cd, 7, SSLCipherSpec);
  add_text(fields, cd->Version >= 7 ? cd->SSLPeerNamePtr : NULL, cd->Version >= 7 ? cd->SSLPeerNameLength : 0);
  const MQCSP *password = csp->AuthenticationType == MQCSP_AUTH_USER_ID_AND_PWD ? csp : &absent.csp;
  const MQCSP *token = csp->AuthenticationType == MQCSP_AUTH_ID_TOKEN ? csp : &absent.csp;
  ADD_VARIABLE(fields, password, 1, CSPUserId);
  ADD_VARIABLE(fields, password, 1, CSPPassword);
  ADD_VARIABLE(fields, token, 3, Token);
  ADD_FIXED(fields, sco, 1, KeyRepository);
  ADD_FIXED(fields, sco, 5, CertificateLabel);
  ADD_VARIABLE(fields, sco, 6, KeyRepoPassword);
  return fields->overflowed ? MQRC_CNO_ERROR : MQRC_NONE;
}

/* With no MQCD the addresses come from MQSERVER, which is CHANNEL/TCP/host(port). No CCDT is read. */
static const char *addresses_of(const MQCD *cd) {
  if (cd) return cd->ConnectionName;
  const char *server = getenv("MQSERVER"), *slash = server ? strrchr(server, '/') : NULL;
  return slash ? slash + 1 : NULL;
}

void MQENTRY MQCONNX(PMQCHAR pQMgrName, PMQCNO cno, PMQHCONN pHconn, PMQLONG pCompCode, PMQLONG pReason) {
  *pHconn = MQHC_UNUSABLE_HCONN;
  if (memcmp(cno->StrucId, MQCNO_STRUC_ID, 4)) return fail(MQRC_CNO_ERROR, pCompCode, pReason);
  const MQCD *cd = FIND(cno, 2, ClientConn);
  struct fields fields = {0};
  MQLONG refusal = describe(&fields, pQMgrName, cno, cd);
  if (refusal) return fail(refusal, pCompCode, pReason);
  if (!addresses_of(cd)) return fail(MQRC_Q_MGR_NAME_ERROR, pCompCode, pReason);

  char list[MQ_CONN_NAME_LENGTH + 1], *rest;
  snprintf(list, sizeof list, "%.*s", MQ_CONN_NAME_LENGTH, addresses_of(cd));
  fail(MQRC_HOST_NOT_AVAILABLE, pCompCode, pReason);
  for (char *address = strtok_r(list, ",", &rest); address; address = strtok_r(NULL, ",", &rest)) {
    MQHCONN hconn = dial(address);
    if (hconn == MQHC_UNUSABLE_HCONN) continue;
    struct frame frame = {.verb = CONNECT, .value = cd ? cd->MaxMsgLength : MAX_MESSAGE_LENGTH, .length = fields.length};
    exchange(hconn, &frame, fields.bytes, NULL, 0, pCompCode, pReason);
    if (*pCompCode != MQCC_FAILED) {
      *pHconn = hconn;
      return;
    }
    hang_up(hconn);
    if (*pReason != MQRC_Q_MGR_NOT_AVAILABLE && *pReason != MQRC_STANDBY_Q_MGR) return;
  }
}

void MQENTRY MQCONN(PMQCHAR pQMgrName, PMQHCONN pHconn, PMQLONG pCompCode, PMQLONG pReason) {
  MQCONNX(pQMgrName, &(MQCNO){MQCNO_DEFAULT}, pHconn, pCompCode, pReason);
}

void MQENTRY MQDISC(PMQHCONN pHconn, PMQLONG pCompCode, PMQLONG pReason) {
  exchange(*pHconn, &(struct frame){.verb = DISCONNECT}, NULL, NULL, 0, pCompCode, pReason);
  if (*pReason == MQRC_HCONN_ERROR || *pReason == MQRC_CALL_IN_PROGRESS) return;
  hang_up(*pHconn);
  *pHconn = MQHC_UNUSABLE_HCONN;
}
