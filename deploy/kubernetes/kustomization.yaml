# Set the image and the brokers, then: kubectl apply -n NAMESPACE -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

images:
  - name: motamot
    newName: registry.example.com/motamot
    newTag: 0.2.0

configMapGenerator:
  # Any variable of docs/settings.md. A change here restarts the workers, one at a time.
  - name: motamot
    literals:
      # In full, since KEDA connects from its own namespace.
      - MOTAMOT_BOOTSTRAP_SERVERS=kafka.kafka.svc.cluster.local:9092
      # One, or several with commas between them.
      - MOTAMOT_INPUT_TOPIC=tweets.raw
      - MOTAMOT_OUTPUT_TOPIC=tweets.labelled
      - MOTAMOT_DEAD_LETTER_TOPIC=tweets.dead
      - MOTAMOT_GROUP_ID=motamot
      - MOTAMOT_METRICS_HOST=0.0.0.0

resources:
  - deployment.yaml
  - disruption-budget.yaml
  # These need the Prometheus Operator.
  - pod-monitor.yaml
  - prometheus-rule.yaml
  - ../grafana
  # This needs KEDA.
  - scaled-object.yaml

components:
# - accurate
# - own-model
# - sasl
# - subjects

labels:
  - pairs:
      app.kubernetes.io/name: motamot
