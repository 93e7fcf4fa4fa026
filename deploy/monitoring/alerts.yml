# Prometheus's alert rules. docs/operations.md says what to do about each alert.
# If you raise CASINO_FULL_AUDIT_HOURS, raise the limit of EvenhandFullAuditOverdue to a day more than that.
groups:
  - name: evenhand
    rules:
      - alert: EvenhandNotReady
        expr: up{job="evenhand"} == 0 or casino_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: PostgreSQL or Redis is away, full or read-only, or no web process answers.

      - alert: EvenhandRoleMissing
        expr: casino_processes == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: No process has the role {{ $labels.role }}.

      - alert: EvenhandBetsWaiting
        expr: casino_backlog_age_seconds > 10
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Bets are waiting for a worker.

      - alert: EvenhandRoundSetAside
        expr: casino_rounds_set_aside > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Playing a round has failed.

      - alert: EvenhandTableStalled
        expr: casino_tables_stalled > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: A live table is over ten seconds late.

      - alert: EvenhandAuditBehind
        expr: casino_audit_backlog_age_seconds > 60
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The audit is behind, and so are checkpoints and reports.

      - alert: EvenhandNothingSigned
        expr: casino_checkpoint_age_seconds > 600 and on (job) sum by (job) (increase(casino_rounds_total[10m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Rounds are being played, and no checkpoint is being signed.

      - alert: EvenhandFullAuditOverdue
        expr: casino_full_audit_age_seconds > 172800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No full audit has finished for two days.

      - alert: EvenhandWebhooksLate
        expr: casino_webhooks_age_seconds > 600
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The webhook of {{ $labels.brand }} is not taking its items.

      - alert: EvenhandWalletDown
        expr: casino_wallet_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The wallet of {{ $labels.brand }} is down, and its bets are refused.

      - alert: EvenhandWalletOwed
        expr: casino_wallet_calls_age_seconds > 300
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The wallet of {{ $labels.brand }} is not taking a win or a rollback.

      - alert: EvenhandFindingOpen
        expr: casino_findings{status="open"} > 0
        labels: {severity: critical}
        annotations:
          summary: The audit has found something, or a restore or a wrong clock was noticed.

      - alert: EvenhandArchiveHeldUp
        expr: casino_archive_age_seconds > 604800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: One month has been waiting to be archived for over a week.

      - alert: EvenhandServerFaults
        # A route's first fault begins a new series, in which `increase` would see no rise.
        expr: >-
          sum by (job) (
            increase(casino_request_seconds_count{status="500"}[5m]) > 0
            or casino_request_seconds_count{status="500"}
              unless last_over_time(casino_request_seconds_count{status="500"}[1d] offset 5m)
          )
        labels: {severity: warning}
        annotations:
          summary: Requests have ended in a fault of the server.
