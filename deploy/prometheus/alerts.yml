# Each alert has an entry in docs/runbook.md, and tests in alerts.test.yml.
# A fleet is the workers that share a namespace and a job.
groups:
  - name: motamot
    rules:
      - alert: MotamotNoWorker
        # A worker that has just started does not count, or one that keeps crashing would hide this.
        # The last line keeps it firing once the fleet is forgotten, or if there never was one.
        expr: |
          (
            group by (namespace, job) (max_over_time(motamot_broker_ready[6h]))
            unless group by (namespace, job) (
              motamot_broker_ready == 1 unless time() - process_start_time_seconds < 30
            )
          )
          or absent_over_time(motamot_broker_ready[6h])
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: No worker is up and connected, so no post is being labelled.
          runbook: docs/runbook.md#motamotnoworker

      - alert: MotamotStalled
        # A worker that is stuck, cut off from Kafka, or has had work for minutes and done none.
        expr: |
          group by (namespace, job, instance) (
            motamot_loop_age_seconds > 60
            or motamot_broker_ready == 0
            or (
              min_over_time(motamot_partition_lag_records[3m]) > 10
              and ignoring (topic, partition) increase(motamot_records_total[3m]) == 0
            )
          )
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is running, but labels nothing."
          runbook: docs/runbook.md#motamotstalled

      - record: job_topic:motamot_lag_records:sum
        # While a partition moves, the last scrapes of its old and new owners both hold it.
        expr: |
          sum by (namespace, job, topic) (
            max by (namespace, job, topic, partition) (motamot_partition_lag_records)
          )

      - record: job:motamot_lag_records:sum
        expr: sum without (topic) (job_topic:motamot_lag_records:sum)

      - alert: MotamotLagGrowing
        # By topic, since one backlog that is clearing would hide another that is growing.
        expr: |
          job_topic:motamot_lag_records:sum > 10000
          and deriv(job_topic:motamot_lag_records:sum[10m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The workers are {{ $value | humanize }} records behind on {{ $labels.topic }}, and losing ground.
          runbook: docs/runbook.md#motamotlaggrowing

      - alert: MotamotDeadLetters
        expr: |
          sum by (namespace, job) (rate(motamot_dead_letters_total[5m]))
          / sum by (namespace, job) (rate(motamot_records_total[5m])) > 0.01
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of records cannot be read."
          runbook: docs/runbook.md#motamotdeadletters

      - alert: MotamotSkippedOffsets
        # A worker finds most gaps as it starts, before its first scrape, where increase() is blind.
        expr: |
          group by (namespace, job) (
            increase(motamot_skipped_offsets_total[1h]) > 0
            or (motamot_skipped_offsets_total > 0 unless motamot_skipped_offsets_total offset 1h)
          )
        labels:
          severity: critical
        annotations:
          summary: Kafka deleted records before they were labelled.
          runbook: docs/runbook.md#motamotskippedoffsets

      - alert: MotamotTopicRecreated
        # As above, a worker may find this before its first scrape.
        expr: |
          group by (namespace, job) (
            increase(motamot_recreated_topics_total[1h]) > 0
            or (motamot_recreated_topics_total > 0 unless motamot_recreated_topics_total offset 1h)
          )
        labels:
          severity: warning
        annotations:
          summary: An input topic was deleted and created again. Whatever was unread in it is lost.
          runbook: docs/runbook.md#motamottopicrecreated

      - alert: MotamotSwapRefused
        expr: count by (namespace, job) (motamot_model_refused == 1)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} of the workers refused a new bundle, and would fail to restart."
          runbook: docs/runbook.md#motamotswaprefused

      - alert: MotamotSubjectsRefused
        expr: count by (namespace, job) (motamot_subjects_refused == 1)
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} of the workers refused a new subjects file, and would fail to restart."
          runbook: docs/runbook.md#motamotsubjectsrefused

      - alert: MotamotMixedModels
        expr: |
          count by (namespace, job) (group by (namespace, job, version) (motamot_model_info)) > 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The workers are serving {{ $value }} different models.
          runbook: docs/runbook.md#motamotmixedmodels

      - record: job_signal:motamot_drift:difference
        # Only from workers with recent traffic: an idle one's figures are old, or rest on few posts.
        expr: |
          avg by (namespace, job, signal) (
            (motamot_drift_observed_ratio - motamot_drift_reference_ratio)
            and on (namespace, job, instance)
            sum by (namespace, job, instance) (increase(motamot_posts_total[1h])) > 500
          )

      - alert: MotamotDrift
        # News moves the label mix, and is no fault, so that has more room than the others.
        expr: |
          abs(job_signal:motamot_drift:difference{signal=~"negative|neutral|positive"}) > 0.3
          or job_signal:motamot_drift:difference{signal=~"unknown_words|declined"} > 0.15
          or -job_signal:motamot_drift:difference{signal="confidence"} > 0.1
        for: 1h
        labels:
          severity: info
        annotations:
          summary: '{{ $labels.signal }} is {{ $value | printf "%.2f" }} away from the model''s reference.'
          runbook: docs/runbook.md#motamotdrift

      - record: job_subject_kind:motamot_posts:increase15m
        expr: |
          sum by (namespace, job, subject) (
            increase(motamot_subject_posts_total{label="negative"}[15m])
          )
        labels:
          kind: negative

      - record: job_subject_kind:motamot_posts:increase15m
        expr: sum by (namespace, job, subject) (increase(motamot_subject_complaints_total[15m]))
        labels:
          kind: complaints

      - record: job:motamot_other_posts:increase15m
        expr: sum by (namespace, job) (increase(motamot_posts_total{label!="negative"}[15m]))

      - record: job_subject_kind:motamot_spike_threshold:posts
        # Three times the subject's mean of the last three hours, and 20 at least.
        # A morning rush, or a backlog being cleared, brings more of every kind of post. So the
        # threshold grows as the stream's other posts do. It needs an hour of history.
        expr: |
          clamp_min(
            3 * (avg_over_time(job_subject_kind:motamot_posts:increase15m[3h] offset 15m) + 1)
            * on (namespace, job) group_left () clamp_min(
              (job:motamot_other_posts:increase15m + 1)
              / (avg_over_time(job:motamot_other_posts:increase15m[3h] offset 15m) + 1),
              1
            ),
            20
          )
          and count_over_time(job_subject_kind:motamot_posts:increase15m[2h] offset 1h)

      - alert: MotamotSubjectSpike
        expr: |
          job_subject_kind:motamot_posts:increase15m{kind="negative"}
          >= job_subject_kind:motamot_spike_threshold:posts
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | printf "%.0f" }} negative posts about {{ $labels.subject }} in 15 minutes, far above its recent level.'
          runbook: docs/runbook.md#motamotsubjectspike

      - alert: MotamotComplaintSpike
        expr: |
          job_subject_kind:motamot_posts:increase15m{kind="complaints"}
          >= job_subject_kind:motamot_spike_threshold:posts
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | printf "%.0f" }} complaints about {{ $labels.subject }} in 15 minutes, far above its recent level.'
          runbook: docs/runbook.md#motamotcomplaintspike
