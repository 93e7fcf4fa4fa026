# The figures are the whole system's, so Prometheus scrapes one address, and any web process behind it answers.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: evenhand
    scheme: https
    authorization:
      credentials_file: /etc/prometheus/evenhand-token  # This holds CASINO_METRICS_TOKEN.
    static_configs:
      - targets: [casino.example.com]
