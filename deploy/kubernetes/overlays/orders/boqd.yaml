IbmMQReprocessing:
  QueueManagerName: QM1
  Channel: BOQD.SVRCONN
  ConnectionInfo: mq.example.com(1414)
  BackoutQueueName: ORDERS.BOQ
  QueueName: ORDERS.REQ
  User: boqd
  PasswordFile: /run/secrets/boqd/mq-password
  MessageKeyStrategy: [business-event, body]
