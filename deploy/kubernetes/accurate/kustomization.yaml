# Serves the accurate model, from an image that was built with --build-arg MODEL=accurate.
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
                  - {name: MOTAMOT_MODEL, value: /opt/motamot/accurate}
                # The model is part of the image, so there is never a second one to make room for.
                resources:
                  requests: {cpu: "1", memory: 1Gi}
                  limits: {memory: 1280Mi}
  # A worker labels tens of posts a second with it, so a far smaller lag calls for another.
  - target:
      kind: ScaledObject
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/lagThreshold, value: "1000"}
