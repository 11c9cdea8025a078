# Every server of one install reports the same estate, so each rule takes their maximum.
groups:
  - name: goliash-health
    rules:
      - alert: GoliashDown
        expr: absent(up{job="goliash"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No Goliash server answers, or Prometheus's token was refused

      - alert: GoliashNoLeader
        expr: max(goliash_leader) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No server runs the background work, so nothing is checked and no notification is sent

      - alert: GoliashSnapshotsRefused
        expr: sum(increase(goliash_ingest_errors_total[15m])) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Snapshots keep being refused, or cannot be stored

      - alert: GoliashOutboxStuck
        expr: max(goliash_outbox_depth) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Notifications that wait to be sent: {{ $value }}"

      - alert: GoliashAgentStale
        expr: max(goliash_agents{status="stale"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Agents that have been silent for over 10 minutes: {{ $value }}"

      # Raise the hour for a target that is polled less often.
      - alert: GoliashTargetSilent
        expr: time() - max by (target) (goliash_target_last_success_timestamp_seconds) > 3600
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.target }} has sent no snapshot in the last hour"

      - alert: GoliashUpstreamChecksFail
        expr: max(goliash_upstream_check_errors) > 0
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "Services whose registry cannot be read: {{ $value }}"

  - name: goliash-drift
    rules:
      - alert: GoliashRolloutInTrouble
        expr: max by (service, app, owner, environment) (goliash_problem_info{kind="rollout"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} in {{ $labels.environment }} is failing, or its rollout is stuck"

      - alert: GoliashExploitedVulnerability
        expr: max by (service, app, owner, environment) (goliash_problem_info{kind="exploited"})
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.service }} in {{ $labels.environment }} has a vulnerability that is known to be exploited"

      - alert: GoliashEndOfLife
        expr: max by (service, app, owner, environment) (goliash_problem_info{kind="eol"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.service }} in {{ $labels.environment }} is past its end of life, or within 60 days of it"

      - alert: GoliashTargetsDisagree
        expr: max by (service, app, owner, environment) (goliash_problem_info{kind="inconsistent"})
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "The targets of {{ $labels.environment }} run different versions of {{ $labels.service }}"

      - alert: GoliashPromotionOverdue
        expr: max by (service, environment) (goliash_drift_days{kind="env"}) > 14
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.service }} in {{ $labels.environment }} has trailed the environment before it for over 14 days"
