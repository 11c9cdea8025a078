rule_files: [../../deploy/prometheus/alerts.yaml]
evaluation_interval: 5m

tests:
  - name: a healthy estate raises nothing
    interval: 5m
    input_series:
      - {series: 'up{job="goliash", instance="a"}', values: 1+0x100}
      - {series: 'up{job="goliash", instance="b"}', values: 0+0x100}
      - {series: 'goliash_agents{status="stale"}', values: 0+0x100}
      - {series: 'goliash_target_last_success_timestamp_seconds{target="eu"}', values: 0+300x100}
      - {series: goliash_upstream_check_errors, values: 0+0x100}
      - {series: 'goliash_leader{instance="a"}', values: 1+0x100}
      - {series: 'goliash_leader{instance="b"}', values: 0+0x100}
      - {series: goliash_ingest_errors_total, values: 3+0x100}
      - {series: goliash_outbox_depth, values: 0+0x100}
      - {series: 'goliash_drift_days{service="api", environment="prod", kind="env"}', values: 13+0x100}
      - {series: 'goliash_drift_days{service="api", environment="prod", kind="upstream"}', values: 90+0x100}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 8h, exp_samples: []}

  - name: each trouble raises one alert, however many servers report it
    interval: 5m
    input_series:
      - {series: 'goliash_agents{status="stale", instance="a"}', values: 1+0x100}
      - {series: 'goliash_agents{status="stale", instance="b"}', values: 1+0x100}
      - {series: 'goliash_target_last_success_timestamp_seconds{target="eu"}', values: 60+0x100}
      - {series: goliash_upstream_check_errors, values: 2+0x100}
      - {series: goliash_leader, values: 0+0x100}
      - {series: goliash_ingest_errors_total, values: 0+1x100}
      - {series: goliash_outbox_depth, values: 4+0x100}
      - {series: 'goliash_problem_info{service="db", environment="prod", kind="exploited", owner="data"}', values: 1+0x100}
      - {series: 'goliash_drift_days{service="api", environment="prod", kind="env"}', values: 15+0x100}
      - {series: 'goliash_problem_info{service="db", environment="prod", kind="eol", instance="a", owner="shop"}', values: 1+0x100}
      - {series: 'goliash_problem_info{service="db", environment="prod", kind="eol", instance="b", owner="shop"}', values: 1+0x100}
      - {series: 'goliash_problem_info{service="web", environment="prod", kind="inconsistent", owner="shop"}', values: 1+0x100}
      - {series: 'goliash_problem_info{service="web", environment="prod", kind="rollout", owner="shop"}', values: 1+0x100}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 8h
        exp_samples:
          - {labels: '{alertname="GoliashDown"}', value: 1}
          - {labels: '{alertname="GoliashAgentStale"}', value: 1}
          - {labels: '{alertname="GoliashTargetSilent"}', value: 1}
          - {labels: '{alertname="GoliashUpstreamChecksFail"}', value: 1}
          - {labels: '{alertname="GoliashRolloutInTrouble"}', value: 1}
          - {labels: '{alertname="GoliashEndOfLife"}', value: 1}
          - {labels: '{alertname="GoliashTargetsDisagree"}', value: 1}
          - {labels: '{alertname="GoliashPromotionOverdue"}', value: 1}
          - {labels: '{alertname="GoliashNoLeader"}', value: 1}
          - {labels: '{alertname="GoliashSnapshotsRefused"}', value: 1}
          - {labels: '{alertname="GoliashOutboxStuck"}', value: 1}
          - {labels: '{alertname="GoliashExploitedVulnerability"}', value: 1}
      - expr: count by (alertname, owner) (ALERTS{alertname=~"GoliashRolloutInTrouble|GoliashExploitedVulnerability"})
        eval_time: 8h
        exp_samples:
          - {labels: '{alertname="GoliashRolloutInTrouble", owner="shop"}', value: 1}
          - {labels: '{alertname="GoliashExploitedVulnerability", owner="data"}', value: 1}
