IbmMQReprocessing:
  QueueManagerName: QM1
  Channel: BOQD.SVRCONN
  ConnectionInfo: mq.example.com(1414)
  BackoutQueueName: PAYMENTS.BOQ
  QueueName: PAYMENTS.REQ
  User: boqd
  PasswordFile: /run/secrets/boqd/mq-password
  MessageKeyStrategy: [business-event, body]
  RetryDelays: [1m, 5m, 30m]
