# boqd with IBM's developer queue manager and PostgreSQL, for a developer's machine: the passwords here are public.
#
#   export MQ_LICENSE=accept    # to read it first: docker run --rm -e LICENSE=view icr.io/ibm-messaging/mq:9.4.5.0-r2
#   docker compose up --build --wait
#   docker compose exec -T mq /opt/mqm/samp/bin/amqsput DEV.ORDERS.BOQ QM1 < deploy/compose/samples.txt
#
# Then sign in at http://localhost:8080/dashboard as admin, with BOQD_PASSWORD or else "local-only".
name: boqd

services:
  mq:
    image: icr.io/ibm-messaging/mq:9.4.5.0-r2
    platform: linux/amd64
    environment:
      LICENSE: ${MQ_LICENSE:?set MQ_LICENSE=accept if you accept the licence of IBM MQ Advanced for Developers, which limits its use to a developer machine}
      MQ_QMGR_NAME: QM1
      MQ_ENABLE_EMBEDDED_WEB_SERVER: "false"
    secrets: [mqAppPassword]
    volumes:
      - mq:/mnt/mqm
      # The image applies these files in name order, and its own come before 30.
      - ./deploy/compose/queues.mqsc:/etc/mqm/30-boqd.mqsc:ro
    ports: ["127.0.0.1:1414:1414"]
    healthcheck:
      test: [CMD, chkmqready]
      interval: 5s
      start_period: 5m

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: boqd
      POSTGRES_PASSWORD: local-only
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the server that initialises the database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=boqd]
      interval: 2s
      start_period: 1m

  boqd:
    build: .
    platform: linux/amd64
    environment:
      IbmMQReprocessing__QueueManagerName: QM1
      IbmMQReprocessing__Channel: DEV.APP.SVRCONN
      IbmMQReprocessing__ConnectionInfo: mq(1414)
      IbmMQReprocessing__BackoutQueueName: DEV.ORDERS.BOQ
      IbmMQReprocessing__QueueName: DEV.ORDERS.REQ
      IbmMQReprocessing__User: app
      IbmMQReprocessing__PasswordFile: /run/secrets/mqAppPassword
      IbmMQReprocessing__DatabaseUrl: postgres://boqd:local-only@postgres/boqd
      IbmMQReprocessing__Schedule: "@every 10s"
      IbmMQReprocessing__Dashboard__Password: ${BOQD_PASSWORD:-local-only}
    secrets: [mqAppPassword]
    ports: ["127.0.0.1:8080:8080"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      mq: { condition: service_healthy }
      postgres: { condition: service_healthy }

secrets:
  mqAppPassword:
    file: deploy/compose/mq-password

volumes:
  mq:
  postgres:
