# For each alert: series for which it must fire after twenty minutes, and series for which it must not.
# Each is written as promtool writes them: START+STEPxCOUNT, with one value for each minute.
EvenhandNotReady:
  - {fires: true, series: {'up{job="evenhand"}': "0x20"}}
  - {fires: true, series: {'up{job="evenhand"}': "1x20", casino_ready: "0x20"}}
  - {fires: false, series: {'up{job="evenhand"}': "1x20", casino_ready: "1x19 0", 'up{job="another"}': "0x20"}}
EvenhandRoleMissing:
  - {fires: true, series: {'casino_processes{role="play"}': "0x20", 'casino_processes{role="beat"}': "1x20"}}
  - {fires: false, series: {'casino_processes{role="play"}': "2x20"}}
EvenhandBetsWaiting:
  - {fires: true, series: {casino_backlog_age_seconds: "11x20"}}
  - {fires: false, series: {casino_backlog_age_seconds: "10x20"}}
EvenhandRoundSetAside:
  - {fires: true, series: {casino_rounds_set_aside: "1x20"}}
  - {fires: false, series: {casino_rounds_set_aside: "0x20"}}
EvenhandTableStalled:
  - {fires: true, series: {casino_tables_stalled: "1x20"}}
  - {fires: false, series: {casino_tables_stalled: "0x20"}}
EvenhandAuditBehind:
  - {fires: true, series: {casino_audit_backlog_age_seconds: "61x20"}}
  - {fires: false, series: {casino_audit_backlog_age_seconds: "60x20"}}
EvenhandNothingSigned:
  - {fires: true, series: {casino_checkpoint_age_seconds: "601x20", 'casino_rounds_total{game="bingo"}': "0+5x20"}}
  - {fires: false, series: {casino_checkpoint_age_seconds: "601x20", 'casino_rounds_total{game="bingo"}': "50x20"}}
  - {fires: false, series: {casino_checkpoint_age_seconds: "600x20", 'casino_rounds_total{game="bingo"}': "0+5x20"}}
EvenhandFullAuditOverdue:
  - {fires: true, series: {casino_full_audit_age_seconds: "172801x20"}}
  - {fires: false, series: {casino_full_audit_age_seconds: "172800x20"}}
EvenhandWebhooksLate:
  - {fires: true, series: {'casino_webhooks_age_seconds{brand="acme"}': "601x20"}}
  - {fires: false, series: {'casino_webhooks_age_seconds{brand="acme"}': "600x20"}}
EvenhandWalletDown:
  - {fires: true, series: {'casino_wallet_up{brand="acme"}': "0x20"}}
  - {fires: false, series: {'casino_wallet_up{brand="acme"}': "1x20"}}
EvenhandWalletOwed:
  - {fires: true, series: {'casino_wallet_calls_age_seconds{brand="acme"}': "301x20"}}
  - {fires: false, series: {'casino_wallet_calls_age_seconds{brand="acme"}': "300x20"}}
EvenhandFindingOpen:
  - {fires: true, series: {'casino_findings{status="open"}': "1x20"}}
  - {fires: false, series: {'casino_findings{status="open"}': "0x20", 'casino_findings{status="resolved"}': "3x20"}}
EvenhandArchiveHeldUp:
  - {fires: true, series: {casino_archive_age_seconds: "604801x20"}}
  - {fires: false, series: {casino_archive_age_seconds: "604800x20"}}
EvenhandServerFaults:
  - {fires: true, series: {'casino_request_seconds_count{status="500"}': "3x18 4 4"}}
  - {fires: true, series: {'casino_request_seconds_count{status="500"}': "_x19 1 1"}}
  - {fires: false, series: {'casino_request_seconds_count{status="500"}': "3x20", 'casino_request_seconds_count{status="503"}': "0+9x20"}}
  - {fires: false, series: {'casino_request_seconds_count{status="500"}': "3x13 stale _ 3x4"}}
