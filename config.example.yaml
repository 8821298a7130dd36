# boqd's settings. docs/settings.md describes each one; "boqd config --config FILE" checks a file.
# A variable overrides any of them, as in IbmMQReprocessing__RetryCount=5.
# Each secret can be given as a file: Password or PasswordFile, DatabaseUrl or DatabaseUrlFile, and so on.
IbmMQReprocessing:
  QueueManagerName: QM1
  Channel: DEV.APP.SVRCONN
  ConnectionInfo: localhost(1414)
  BackoutQueueName: DEV.ORDERS.BOQ
  QueueName: DEV.ORDERS.REQ

  ## Hold retries back while most of them fail. Without this the guard is off.
  OutageGuard:
    Enabled: true
  #   MinSample: 5
  #   Probes: 5
  #   MaxHold: 2h

  ## A parked message that nobody handles becomes "expired" after 30 days, and is kept.
  ## Giving OlderPoisonMessagesExpirationDays or OlderDeadLetterQueueExpirationDays a value deletes it instead.

  ## These are the defaults.
  # RetryCount: 3
  # SleepDurationBetweenRetries: 0
  # OlderEntriesExpirationDays: 1
  # BrowseBatchSize: 100
  # MessageKeyStrategy: [business-event, body]
  # UseKeyAsIt: false
  # Schedule: "@every 1m"
  # ExpirySchedule: "0 3 * * *"
  # MaxBatchBytes: 20 MB
  # MaxQueueFillPercent: 80
  # MaxRetriesPerSecond: 0

  ## The rest are examples.

  ## Several queues: list them in place of BackoutQueueName and QueueName above. The other settings are their defaults.
  # Queues:
  #   - BackoutQueueName: DEV.ORDERS.BOQ
  #     QueueName: DEV.ORDERS.REQ
  #   - BackoutQueueName: BILLING.BOQ
  #     QueueManagerName: QM2
  #     ConnectionInfo: mq2.example.com(1414)
  #     RetryCount: 10
  #     Rules: []

  ## Parked messages exist only here. The default is an SQLite file in your state directory.
  # DatabaseUrl: postgres://boqd@db.example.com/boqd?sslmode=verify-full

  ## Sign in to MQ with a password. TokenFile signs in with a token instead.
  # User: app
  # PasswordFile: /run/secrets/mq-password

  ## TLS to the queue manager. CcdtUrl can replace Channel, ConnectionInfo, CipherSpec and PeerName.
  # Tls:
  #   CipherSpec: ANY_TLS12_OR_HIGHER
  #   KeyRepository: /etc/boqd/client.p12
  #   KeyRepositoryPasswordFile: /run/secrets/key-repository-password
  #   CertificateLabel: boqd
  #   PeerName: CN=QM1

  ## A key of your own, for MessageKeyStrategy: expression.
  # MessageKeyExpression: json("order.id")

  ## A delay for each attempt; the last one repeats.
  # RetryDelays: [1m, 5m, 30m]

  ## Further queues that a message's dead-letter header, its jms.Dst or a replay may name.
  # AllowedQueues: [DEV.STOCK.*, BILLING.REQ@QM2]

  ## The first rule that matches decides.
  # Rules:
  #   - Name: test-orders
  #     When: body contains "TEST-ORDER"
  #     Action: discard
  #   - Name: large
  #     When: size > 1000000
  #     Action: retry
  #     RetryCount: 5
  #     RetryDelays: [10m]
  #     Queue: DEV.ORDERS.SLOW
  #     KeepDeadLetterHeader: false

  ## Try these with: boqd check --notify
  # Webhooks:
  #   - Format: slack # or teams
  #     Url: https://hooks.slack.com/services/YOUR/OWN/PATH # a secret: prefer UrlFile
  #     Queues: [DEV.ORDERS.BOQ]
  #   - Url: https://hooks.example.com/boqd
  #     SecretFile: /run/secrets/webhook-secret
  #     Events: [messages.parked, queue.blocked, queue.recovered, job.paused, database.restored]

  ## Any address but loopback needs a login: see docs/access.md.
  # Dashboard:
  #   Listen: 0.0.0.0:8080
  #   PublicUrl: https://ops.example.com/boqd
  #   TrustedProxies: [10.0.0.0/8]
  #   Tls:
  #     CertificateFile: /etc/boqd/dashboard.crt
  #     KeyFile: /etc/boqd/dashboard.key
  #   PasswordFile: /run/secrets/admin-password
  #   Users:
  #     - Name: support
  #       PasswordHashFile: /run/secrets/support-hash
  #       Role: viewer
  #   Tokens:
  #     - Name: replay-script
  #       TokenFile: /run/secrets/replay-token
  #       Role: operator
  #   Oidc:
  #     Issuer: https://login.example.com/realms/ops
  #     ClientId: boqd
  #     ClientSecretFile: /run/secrets/oidc-secret
  #     Scopes: [groups]
  #     RoleClaim: groups
  #     Operators: [mq-operators]
  #     Viewers: [mq-support]
  #   SessionLifetime: 12h
