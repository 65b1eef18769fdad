apiVersion: 1
providers:
  - name: motamot
    type: file
    options:
      path: /etc/grafana/dashboards
