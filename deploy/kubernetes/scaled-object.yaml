apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: motamot
spec:
  scaleTargetRef:
    name: motamot
  minReplicaCount: 2
  # KEDA stops at the input's partition count, if that is lower.
  maxReplicaCount: 24
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        # Lag is near zero whenever the workers keep up, so shrink slowly.
        scaleDown:
          stabilizationWindowSeconds: 600
          policies:
            - {type: Pods, value: 1, periodSeconds: 120}
  triggers:
    - type: kafka
      metadata:
        # Read from the worker's own variables, so that the two cannot disagree.
        bootstrapServersFromEnv: MOTAMOT_BOOTSTRAP_SERVERS
        consumerGroupFromEnv: MOTAMOT_GROUP_ID
        # No topic: KEDA then adds up the lag of every topic that the group reads.
        # Records of lag for each worker.
        lagThreshold: "50000"
        # As the worker does, so that a new group's backlog counts as lag.
        offsetResetPolicy: earliest
        allowIdleConsumers: "false"
