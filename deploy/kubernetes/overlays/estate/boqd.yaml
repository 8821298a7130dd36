IbmMQReprocessing:
  # The defaults of every queue.
  QueueManagerName: QM1
  Channel: BOQD.SVRCONN
  ConnectionInfo: mq.example.com(1414)
  User: boqd
  PasswordFile: /run/secrets/boqd/mq-password
  MessageKeyStrategy: [business-event, body]

  Queues:
    - BackoutQueueName: STOCK.BOQ
      QueueName: STOCK.REQ
    - BackoutQueueName: BILLING.BOQ
      QueueName: BILLING.REQ
      RetryDelays: [1m, 5m, 30m]
    # On another queue manager.
    - BackoutQueueName: SHIPPING.BOQ
      QueueName: SHIPPING.REQ
      QueueManagerName: QM2
      ConnectionInfo: mq2.example.com(1414)
    # A dead-letter queue: each message goes to the queue that its header names.
    - BackoutQueueName: APP.DLQ
      AllowedQueues: [STOCK.REQ, BILLING.REQ]
