# Follows the subjects in the ConfigMap motamot-subjects. Workers reload it when it changes.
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
                  - {name: MOTAMOT_SUBJECTS, value: /subjects/subjects.toml}
                volumeMounts:
                  - {name: subjects, mountPath: /subjects, readOnly: true}
            volumes:
              - name: subjects
                configMap: {name: motamot-subjects}
