apiVersion: apps/v1
kind: Deployment
metadata:
  name: motamot
spec:
  # No `replicas`: KEDA sets it, and each apply would undo that.
  selector:
    matchLabels:
      app.kubernetes.io/name: motamot
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: motamot
    spec:
      # A Service named motamot-metrics would set MOTAMOT_METRICS_PORT=tcp://..., for one.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than the worker's own --shutdown-grace.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: motamot
      containers:
        - name: worker
          image: motamot
          args: [run]
          envFrom:
            - configMapRef:
                name: motamot
          ports:
            - name: metrics
              containerPort: 9108
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 3
          # Outlasts --retry-deadline, so that in an outage the worker ends itself and says why.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 10
          # The loop uses one core at most. Memory has room for two models during a swap.
          resources:
            requests: {cpu: 500m, memory: 320Mi}
            limits: {memory: 640Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
