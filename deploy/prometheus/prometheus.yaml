# The parts to merge into your own configuration. The alerts expect the job's name.
rule_files: [alerts.yaml]

scrape_configs:
  - job_name: goliash
    scrape_interval: 1m
    authorization:
      credentials_file: goliash.token # goliash token create -name prometheus > goliash.token
    static_configs:
      - targets: ["localhost:8080"]
