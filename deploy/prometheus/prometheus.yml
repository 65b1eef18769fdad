global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: motamot
    # Docker's DNS answers a service's name with the address of every replica.
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9108
        refresh_interval: 5s
