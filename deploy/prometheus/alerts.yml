# Replicas report the same gauges, so each rule reduces them to one series for a queue.
groups:
  - name: boqd
    rules:
      - alert: BoqdAbsent
        expr: absent(boqd_database_up)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: Prometheus reaches no boqd at all.
          runbook: docs/monitoring.md#boqdabsent

      - alert: BoqdDown
        expr: |
          max by (queue_manager, queue) (max_over_time(boqd_database_up[1d]))
          unless on (queue_manager, queue) boqd_database_up
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No instance answers for {{ $labels.queue }} on {{ $labels.queue_manager }}.
          runbook: docs/monitoring.md#boqddown

      - alert: BoqdDatabaseDown
        expr: max by (queue_manager, queue) (boqd_database_up) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No instance for {{ $labels.queue }} on {{ $labels.queue_manager }} can use its database.
          runbook: docs/monitoring.md#boqddatabasedown

      - alert: BoqdBlocked
        expr: max by (queue_manager, queue) (boqd_blocked) == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A fault blocks {{ $labels.queue }} on {{ $labels.queue_manager }}.
          runbook: docs/monitoring.md#boqdblocked

      # A pass runs at start whatever the schedule, so this one needs no allowance.
      - alert: BoqdNoGoodPassYet
        expr: |
          max by (queue_manager, queue) (boqd_last_good_pass_timestamp_seconds) == 0
          unless on (queue_manager, queue) boqd_blocked == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: No pass over {{ $labels.queue }} on {{ $labels.queue_manager }} has ever completed.
          runbook: docs/monitoring.md#boqdnogoodpassyet

      # Two hours suits any schedule up to hourly. For another, record boqd:pass_allowance:seconds: see the runbook.
      - alert: BoqdPassesStalled
        expr: |
          time() - (max by (queue_manager, queue) (boqd_last_good_pass_timestamp_seconds) > 0)
          > (
            max by (queue_manager, queue) (boqd:pass_allowance:seconds)
            or 2 * 3600 * group by (queue_manager, queue) (boqd_last_good_pass_timestamp_seconds)
          )
          unless on (queue_manager, queue) boqd_blocked == 1
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: The last good pass over {{ $labels.queue }} on {{ $labels.queue_manager }} was {{ $value | humanizeDuration }} ago.
          runbook: docs/monitoring.md#boqdpassesstalled

      - alert: BoqdMessagesParked
        expr: max by (queue_manager, queue, state) (boqd_parked_messages) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} on {{ $labels.queue_manager }} has unhandled {{ $labels.state }} messages: {{ $value }}."
          runbook: docs/monitoring.md#boqdmessagesparked

      - alert: BoqdMessagesExpiring
        expr: max by (queue_manager, queue) (boqd_expiring_messages) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Unhandled messages from {{ $labels.queue }} on {{ $labels.queue_manager }} will expire within a week: {{ $value }}."
          runbook: docs/monitoring.md#boqdmessagesexpiring

      - alert: BoqdMessageWaitingLong
        expr: max by (queue_manager, queue) (boqd_oldest_waiting_seconds) > 24 * 3600
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: A message on {{ $labels.queue }} on {{ $labels.queue_manager }} was first seen {{ $value | humanizeDuration }} ago.
          runbook: docs/monitoring.md#boqdmessagewaitinglong

      - alert: BoqdGuardHolding
        expr: max by (queue_manager, queue) (boqd_guard_holding) == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Most retries from {{ $labels.queue }} on {{ $labels.queue_manager }} come back, so they are being held.
          runbook: docs/monitoring.md#boqdguardholding

      - alert: BoqdLeftPaused
        expr: max by (queue_manager, queue) (boqd_paused) == 1
        for: 4h
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.queue }} on {{ $labels.queue_manager }} has been paused for over four hours."
          runbook: docs/monitoring.md#boqdleftpaused

      - alert: BoqdSettingsRefused
        expr: boqd_settings_refused == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.instance }} has refused its changed settings, and would not start with them."
          runbook: docs/monitoring.md#boqdsettingsrefused

      - alert: BoqdJobInDoubt
        expr: max by (queue_manager, queue) (boqd_jobs{state="in-doubt"}) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: A replay for {{ $labels.queue }} on {{ $labels.queue_manager }} needs an operator to say whether a batch arrived.
          runbook: docs/monitoring.md#boqdjobindoubt
