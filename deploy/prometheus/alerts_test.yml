# Each check counts every firing alert, so a spurious or doubled one fails it.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a healthy queue, of which one replica loses the database and then goes
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x300 }
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x10 0x20 stale }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 60+60x300 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x300 }
      - { series: 'boqd_paused{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x300 }
      - { series: 'boqd_guard_holding{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x300 }
      - { series: 'boqd_expiring_messages{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x300 }
      - { series: 'boqd_oldest_waiting_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 90x300 }
      - { series: 'boqd_parked_messages{queue_manager="QM1", queue="A.BOQ", instance="a", state="poison"}', values: 0x300 }
      - { series: 'boqd_jobs{queue_manager="QM1", queue="A.BOQ", instance="a", state="running"}', values: 1x300 }
    promql_expr_test:
      - eval_time: 25m
        expr: &firing count by (alertname, queue) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 5h
        expr: *firing
        exp_samples: []

  - name: every instance of one queue goes, and then of the other
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x10 stale }
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x10 stale }
      - { series: 'boqd_database_up{queue_manager="QM1", queue="B.BOQ", instance="a"}', values: 1x30 stale }
    promql_expr_test:
      - eval_time: 14m
        expr: *firing
        exp_samples: []
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdDown", queue="A.BOQ"}', value: 1 }
      - eval_time: 45m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdAbsent"}', value: 1 }
          - { labels: '{alertname="BoqdDown", queue="A.BOQ"}', value: 1 }
          - { labels: '{alertname="BoqdDown", queue="B.BOQ"}', value: 1 }

  - name: the database is down
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x10 1x10 }
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x10 1x10 }
    promql_expr_test:
      - eval_time: 4m
        expr: *firing
        exp_samples: []
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdDatabaseDown", queue="A.BOQ"}', value: 1 }
      - eval_time: 12m
        expr: *firing
        exp_samples: []

  - name: a blocked queue raises one alert, whether or not it ever had a good pass
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x180 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="B.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="B.BOQ", instance="a"}', values: 1x180 }
    promql_expr_test:
      - eval_time: 4m
        expr: *firing
        exp_samples: []
      - eval_time: 3h
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdBlocked", queue="A.BOQ"}', value: 1 }
          - { labels: '{alertname="BoqdBlocked", queue="B.BOQ"}', value: 1 }

  - name: a first pass that never ends is not taken for one in 1970
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x180 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x180 }
    promql_expr_test:
      - eval_time: 29m
        expr: *firing
        exp_samples: []
      - eval_time: 3h
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdNoGoodPassYet", queue="A.BOQ"}', value: 1 }

  - name: hourly passes are no stall until they stop
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x300 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x300 }
      - { series: 'boqd_blocked{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x300 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x59 3600x59 7200x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x59 3600x59 7200x180 }
    promql_expr_test:
      - eval_time: 119m
        expr: *firing
        exp_samples: []
      - eval_time: 239m
        expr: *firing
        exp_samples: []
      - eval_time: 250m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdPassesStalled", queue="A.BOQ"}', value: 1 }
    alert_rule_test:
      - eval_time: 250m
        alertname: BoqdPassesStalled
        exp_alerts:
          - exp_labels: { queue_manager: QM1, queue: A.BOQ, severity: critical }
            exp_annotations:
              summary: The last good pass over A.BOQ on QM1 was 2h 10m 0s ago.
              runbook: docs/monitoring.md#boqdpassesstalled

  - name: an allowance replaces the two hours, in either direction
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd:pass_allowance:seconds{queue_manager="QM1", queue="A.BOQ"}', values: 90000x180 }
      - { series: 'boqd_last_good_pass_timestamp_seconds{queue_manager="QM1", queue="B.BOQ", instance="a"}', values: 1x180 }
      - { series: 'boqd:pass_allowance:seconds{queue_manager="QM1", queue="B.BOQ"}', values: 600x180 }
    promql_expr_test:
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdPassesStalled", queue="B.BOQ"}', value: 1 }
      - eval_time: 3h
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdPassesStalled", queue="B.BOQ"}', value: 1 }

  - name: parked messages are counted once, not for each replica
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x30 }
      - { series: 'boqd_parked_messages{queue_manager="QM1", queue="A.BOQ", instance="a", state="poison"}', values: 3x20 0x10 }
      - { series: 'boqd_parked_messages{queue_manager="QM1", queue="A.BOQ", instance="b", state="poison"}', values: 3x20 0x10 }
      - { series: 'boqd_expiring_messages{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 0x9 2x10 0x10 }
      - { series: 'boqd_expiring_messages{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 0x9 2x10 0x10 }
    promql_expr_test:
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdMessagesParked", queue="A.BOQ"}', value: 1 }
      - eval_time: 20m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdMessagesParked", queue="A.BOQ"}', value: 1 }
          - { labels: '{alertname="BoqdMessagesExpiring", queue="A.BOQ"}', value: 1 }
      - eval_time: 25m
        expr: *firing
        exp_samples: []
    alert_rule_test:
      - eval_time: 6m
        alertname: BoqdMessagesParked
        exp_alerts:
          - exp_labels: { queue_manager: QM1, queue: A.BOQ, state: poison, severity: warning }
            exp_annotations:
              summary: "A.BOQ on QM1 has unhandled poison messages: 3."
              runbook: docs/monitoring.md#boqdmessagesparked

  - name: a message waits for over a day
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x60 }
      - { series: 'boqd_oldest_waiting_seconds{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 85200+60x60 }
      - { series: 'boqd_oldest_waiting_seconds{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 85200+60x60 }
    promql_expr_test:
      - eval_time: 30m
        expr: *firing
        exp_samples: []
      - eval_time: 40m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdMessageWaitingLong", queue="A.BOQ"}', value: 1 }

  - name: a pause is forgotten
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x250 }
      - { series: 'boqd_paused{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x250 }
      - { series: 'boqd_paused{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x250 }
    promql_expr_test:
      - eval_time: 3h
        expr: *firing
        exp_samples: []
      - eval_time: 245m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdLeftPaused", queue="A.BOQ"}', value: 1 }

  - name: a job is in doubt and the guard holds
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x10 }
      - { series: 'boqd_jobs{queue_manager="QM1", queue="A.BOQ", instance="a", state="in-doubt"}', values: 1x10 }
      - { series: 'boqd_jobs{queue_manager="QM1", queue="A.BOQ", instance="b", state="in-doubt"}', values: 1x10 }
      - { series: 'boqd_guard_holding{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x10 }
      - { series: 'boqd_guard_holding{queue_manager="QM1", queue="A.BOQ", instance="b"}', values: 1x10 }
    promql_expr_test:
      - eval_time: 2m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdJobInDoubt", queue="A.BOQ"}', value: 1 }
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdJobInDoubt", queue="A.BOQ"}', value: 1 }
          - { labels: '{alertname="BoqdGuardHolding", queue="A.BOQ"}', value: 1 }

  - name: changed settings are refused
    interval: 1m
    input_series:
      - { series: 'boqd_database_up{queue_manager="QM1", queue="A.BOQ", instance="a"}', values: 1x10 }
      - { series: 'boqd_settings_refused{instance="a"}', values: 1x10 }
    promql_expr_test:
      - eval_time: 4m
        expr: *firing
        exp_samples: []
      - eval_time: 6m
        expr: *firing
        exp_samples:
          - { labels: '{alertname="BoqdSettingsRefused"}', value: 1 }
