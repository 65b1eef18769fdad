apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: motamot
spec:
  secretTargetRef:
    - {parameter: username, name: motamot-kafka, key: username}
    - {parameter: password, name: motamot-kafka, key: password}
    - {parameter: ca, name: motamot-kafka, key: ca.crt}
