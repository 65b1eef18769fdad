# SCRAM over TLS for the workers and for KEDA, from the Secret motamot-kafka, which you create.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - trigger-authentication.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: motamot
      spec:
        template:
          spec:
            containers:
              - name: worker
                env:
                  - {name: MOTAMOT_SECURITY_PROTOCOL, value: SASL_SSL}
                  - {name: MOTAMOT_SASL_MECHANISM, value: SCRAM-SHA-512}
                  - {name: MOTAMOT_SASL_PASSWORD_FILE, value: /kafka/password}
                  - {name: MOTAMOT_TLS_CA_FILE, value: /kafka/ca.crt}
                  - name: MOTAMOT_SASL_USERNAME
                    valueFrom:
                      secretKeyRef: {name: motamot-kafka, key: username}
                volumeMounts:
                  - {name: kafka, mountPath: /kafka, readOnly: true}
            volumes:
              - name: kafka
                secret: {secretName: motamot-kafka}
  - target:
      kind: ScaledObject
    patch: |
      - {op: add, path: /spec/triggers/0/metadata/sasl, value: scram_sha512}
      - {op: add, path: /spec/triggers/0/metadata/tls, value: enable}
      - {op: add, path: /spec/triggers/0/authenticationRef, value: {name: motamot}}
