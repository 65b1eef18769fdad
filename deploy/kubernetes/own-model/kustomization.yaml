# Serves the bundle that `current` points to, on a volume that every worker can mount.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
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
                  - {name: MOTAMOT_MODEL, value: /models/current}
                volumeMounts:
                  # No subPath: it would stay on the bundle that it first found.
                  - {name: models, mountPath: /models, readOnly: true}
            volumes:
              - name: models
                persistentVolumeClaim: {claimName: motamot-models, readOnly: true}
