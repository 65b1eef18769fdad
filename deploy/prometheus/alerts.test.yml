# promtool test rules deploy/prometheus/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a fleet's last worker goes while another fleet runs
    interval: 1m
    input_series:
      - series: 'motamot_broker_ready{job="motamot", instance="a"}'
        values: 1x5 stale
      - series: 'motamot_broker_ready{job="motamot", instance="b"}'
        values: 1x15 stale
      - series: 'motamot_broker_ready{job="other", instance="c"}'
        values: 1x30
    alert_rule_test:
      - {eval_time: 14m, alertname: MotamotNoWorker, exp_alerts: []}
      - eval_time: 19m
        alertname: MotamotNoWorker
        exp_alerts:
          - exp_labels: {severity: critical, job: motamot}
            exp_annotations:
              summary: No worker is up and connected, so no post is being labelled.
              runbook: docs/runbook.md#motamotnoworker

  - name: the only worker starts to crash and restart
    interval: 1m
    input_series:
      - series: 'motamot_broker_ready{job="motamot", instance="a"}'
        values: 1x20
      - series: 'process_start_time_seconds{job="motamot", instance="a"}'
        values: 0x9 595+60x10
    alert_rule_test:
      - {eval_time: 9m, alertname: MotamotNoWorker, exp_alerts: []}
      - eval_time: 14m
        alertname: MotamotNoWorker
        exp_alerts:
          - exp_labels: {severity: critical, job: motamot}
            exp_annotations:
              summary: No worker is up and connected, so no post is being labelled.
              runbook: docs/runbook.md#motamotnoworker

  - name: no worker was ever seen
    interval: 1m
    alert_rule_test:
      - eval_time: 3m
        alertname: MotamotNoWorker
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No worker is up and connected, so no post is being labelled.
              runbook: docs/runbook.md#motamotnoworker

  - name: stuck, cut off and spinning workers are stalled; busy and idle ones are not
    interval: 1m
    input_series:
      - series: 'motamot_loop_age_seconds{job="motamot", instance="stuck"}'
        values: 0x5 60+60x10
      - series: 'motamot_broker_ready{job="motamot", instance="cut-off"}'
        values: 1x5 0x10
      - series: 'motamot_partition_lag_records{job="motamot", instance="spinning", topic="tweets", partition="0"}'
        values: 500x15
      - series: 'motamot_records_total{job="motamot", instance="spinning"}'
        values: 0+100x5 500x10
      - series: 'motamot_partition_lag_records{job="motamot", instance="busy", topic="tweets", partition="1"}'
        values: 500x15
      - series: 'motamot_records_total{job="motamot", instance="busy"}'
        values: 0+100x15
      - series: 'motamot_partition_lag_records{job="motamot", instance="idle", topic="tweets", partition="2"}'
        values: 0x15
      - series: 'motamot_records_total{job="motamot", instance="idle"}'
        values: 7x15
      - series: 'motamot_loop_age_seconds{job="motamot", instance="idle"}'
        values: 0.5x15
      - series: 'motamot_broker_ready{job="motamot", instance="idle"}'
        values: 1x15
    alert_rule_test:
      - {eval_time: 6m, alertname: MotamotStalled, exp_alerts: []}
      - eval_time: 12m
        alertname: MotamotStalled
        exp_alerts:
          - exp_labels: {severity: critical, job: motamot, instance: stuck}
            exp_annotations:
              summary: stuck is running, but labels nothing.
              runbook: docs/runbook.md#motamotstalled
          - exp_labels: {severity: critical, job: motamot, instance: cut-off}
            exp_annotations:
              summary: cut-off is running, but labels nothing.
              runbook: docs/runbook.md#motamotstalled
          - exp_labels: {severity: critical, job: motamot, instance: spinning}
            exp_annotations:
              summary: spinning is running, but labels nothing.
              runbook: docs/runbook.md#motamotstalled

  - name: lag grows on one topic while it clears on another, and a moving partition counts once
    interval: 1m
    input_series:
      - series: 'motamot_partition_lag_records{job="motamot", instance="a", topic="tweets", partition="0"}'
        values: 0+2000x30
      - series: 'motamot_partition_lag_records{job="motamot", instance="b", topic="tweets", partition="0"}'
        values: 0+2000x30
      - series: 'motamot_partition_lag_records{job="motamot", instance="b", topic="tweets", partition="1"}'
        values: 0+1000x30
      - series: 'motamot_partition_lag_records{job="motamot", instance="b", topic="reviews", partition="0"}'
        values: 900000-10000x30
    alert_rule_test:
      - {eval_time: 10m, alertname: MotamotLagGrowing, exp_alerts: []}
      - eval_time: 20m
        alertname: MotamotLagGrowing
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot, topic: tweets}
            exp_annotations:
              summary: The workers are 60k records behind on tweets, and losing ground.
              runbook: docs/runbook.md#motamotlaggrowing

  - name: a backlog that is shrinking is left alone
    interval: 1m
    input_series:
      - series: 'motamot_partition_lag_records{job="motamot", instance="a", topic="tweets", partition="0"}'
        values: 900000-10000x30
    alert_rule_test:
      - {eval_time: 25m, alertname: MotamotLagGrowing, exp_alerts: []}

  - name: dead letters pass one record in a hundred
    interval: 1m
    input_series:
      - series: 'motamot_records_total{job="motamot", instance="a"}'
        values: 0+1000x40
      - series: 'motamot_dead_letters_total{job="motamot", instance="a", topic="tweets", reason="invalid_json"}'
        values: 0+5x19 145+50x20
      - series: 'motamot_dead_letters_total{job="motamot", instance="a", topic="tweets", reason="bad_id"}'
        values: 0x40
    alert_rule_test:
      - {eval_time: 19m, alertname: MotamotDeadLetters, exp_alerts: []}
      - eval_time: 35m
        alertname: MotamotDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot}
            exp_annotations:
              summary: 5% of records cannot be read.
              runbook: docs/runbook.md#motamotdeadletters

  - name: a running worker skips offsets
    interval: 1m
    input_series:
      - series: 'motamot_skipped_offsets_total{job="motamot", instance="a"}'
        values: 0x70 40x80
    alert_rule_test:
      - {eval_time: 70m, alertname: MotamotSkippedOffsets, exp_alerts: []}
      - eval_time: 72m
        alertname: MotamotSkippedOffsets
        exp_alerts:
          - exp_labels: {severity: critical, job: motamot}
            exp_annotations:
              summary: Kafka deleted records before they were labelled.
              runbook: docs/runbook.md#motamotskippedoffsets
      - {eval_time: 140m, alertname: MotamotSkippedOffsets, exp_alerts: []}

  - name: a worker skips offsets before its first scrape
    interval: 1m
    input_series:
      - series: 'motamot_skipped_offsets_total{job="motamot", instance="a"}'
        values: _x10 40x80
    alert_rule_test:
      - eval_time: 11m
        alertname: MotamotSkippedOffsets
        exp_alerts:
          - exp_labels: {severity: critical, job: motamot}
            exp_annotations:
              summary: Kafka deleted records before they were labelled.
              runbook: docs/runbook.md#motamotskippedoffsets
      - {eval_time: 80m, alertname: MotamotSkippedOffsets, exp_alerts: []}

  - name: a refused bundle stays in place, unlike one that was still being copied
    interval: 1m
    input_series:
      - series: 'motamot_model_refused{job="motamot", instance="a"}'
        values: 0 1 0x4 1x6 0x5
      - series: 'motamot_model_refused{job="motamot", instance="b"}'
        values: 0x20
    alert_rule_test:
      - {eval_time: 3m, alertname: MotamotSwapRefused, exp_alerts: []}
      - eval_time: 10m
        alertname: MotamotSwapRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot}
            exp_annotations:
              summary: 1 of the workers refused a new bundle, and would fail to restart.
              runbook: docs/runbook.md#motamotswaprefused
      - {eval_time: 16m, alertname: MotamotSwapRefused, exp_alerts: []}

  - name: one worker stays behind on the old model, then follows
    interval: 1m
    input_series:
      - series: 'motamot_model_info{job="motamot", instance="a", version="v1"}'
        values: 1x15 stale
      - series: 'motamot_model_info{job="motamot", instance="a", version="v2"}'
        values: _x16 1x24
      - series: 'motamot_model_info{job="motamot", instance="b", version="v1"}'
        values: 1x30 stale
      - series: 'motamot_model_info{job="motamot", instance="b", version="v2"}'
        values: _x31 1x9
    alert_rule_test:
      - {eval_time: 14m, alertname: MotamotMixedModels, exp_alerts: []}
      - {eval_time: 20m, alertname: MotamotMixedModels, exp_alerts: []}
      - eval_time: 28m
        alertname: MotamotMixedModels
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot}
            exp_annotations:
              summary: The workers are serving 2 different models.
              runbook: docs/runbook.md#motamotmixedmodels
      - {eval_time: 35m, alertname: MotamotMixedModels, exp_alerts: []}

  - name: signals drift the wrong way for an hour
    interval: 1m
    input_series:
      - series: 'motamot_posts_total{job="motamot", instance="a"}'
        values: 0+1000x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="confidence"}'
        values: 0.55x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="confidence"}'
        values: 0.7x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="unknown_words"}'
        values: 0.4x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="unknown_words"}'
        values: 0.1x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="declined"}'
        values: 0.0x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="declined"}'
        values: 0.2x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="negative"}'
        values: 0.75x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="negative"}'
        values: 0.4x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="positive"}'
        values: 0.15x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="positive"}'
        values: 0.4x90
    alert_rule_test:
      - {eval_time: 50m, alertname: MotamotDrift, exp_alerts: []}
      - eval_time: 70m
        alertname: MotamotDrift
        exp_alerts:
          - exp_labels: {severity: info, job: motamot, signal: confidence}
            exp_annotations:
              summary: confidence is 0.15 away from the model's reference.
              runbook: docs/runbook.md#motamotdrift
          - exp_labels: {severity: info, job: motamot, signal: unknown_words}
            exp_annotations:
              summary: unknown_words is 0.30 away from the model's reference.
              runbook: docs/runbook.md#motamotdrift
          - exp_labels: {severity: info, job: motamot, signal: negative}
            exp_annotations:
              summary: negative is 0.35 away from the model's reference.
              runbook: docs/runbook.md#motamotdrift

  - name: a handful of posts is no drift
    interval: 1m
    input_series:
      - series: 'motamot_posts_total{job="motamot", instance="a"}'
        values: 0+1x90
      - series: 'motamot_drift_observed_ratio{job="motamot", instance="a", signal="declined"}'
        values: 1x90
      - series: 'motamot_drift_reference_ratio{job="motamot", instance="a", signal="declined"}'
        values: 0x90
    alert_rule_test:
      - {eval_time: 80m, alertname: MotamotDrift, exp_alerts: []}

  - name: an input topic is created again
    interval: 1m
    input_series:
      - series: 'motamot_recreated_topics_total{job="motamot", instance="a"}'
        values: 0x70 1x80
    alert_rule_test:
      - {eval_time: 70m, alertname: MotamotTopicRecreated, exp_alerts: []}
      - eval_time: 72m
        alertname: MotamotTopicRecreated
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot}
            exp_annotations:
              summary: An input topic was deleted and created again. Whatever was unread in it is lost.
              runbook: docs/runbook.md#motamottopicrecreated
      - {eval_time: 140m, alertname: MotamotTopicRecreated, exp_alerts: []}

  - name: a refused subjects file stays in place, and is then mended
    interval: 1m
    input_series:
      - series: 'motamot_subjects_refused{job="motamot", instance="a"}'
        values: 0x4 1x6 0x5
    alert_rule_test:
      - eval_time: 10m
        alertname: MotamotSubjectsRefused
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot}
            exp_annotations:
              summary: 1 of the workers refused a new subjects file, and would fail to restart.
              runbook: docs/runbook.md#motamotsubjectsrefused
      - {eval_time: 16m, alertname: MotamotSubjectsRefused, exp_alerts: []}

  - name: one subject surges for half an hour; a busy one, a quiet one and a new one do not
    interval: 1m
    input_series:
      - series: 'motamot_posts_total{job="motamot", instance="a", label="positive"}'
        values: 0+100x270
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="surging", label="negative"}'
        values: 0+1x180 190+10x29 481+1x59
      - series: 'motamot_subject_posts_total{job="motamot", instance="b", subject="surging", label="negative"}'
        values: 0+1x180 190+10x29 481+1x59
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="busy", label="negative"}'
        values: 0+50x180 9100+100x89
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="quiet", label="negative"}'
        values: 0x180 1+1x89
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="new", label="negative"}'
        values: _x175 0+30x95
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="praised", label="positive"}'
        values: 0x180 50+50x89
    alert_rule_test:
      - {eval_time: 180m, alertname: MotamotSubjectSpike, exp_alerts: []}
      - eval_time: 200m
        alertname: MotamotSubjectSpike
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot, subject: surging, kind: negative}
            exp_annotations:
              summary: 300 negative posts about surging in 15 minutes, far above its recent level.
              runbook: docs/runbook.md#motamotsubjectspike
      - {eval_time: 200m, alertname: MotamotComplaintSpike, exp_alerts: []}
      - {eval_time: 230m, alertname: MotamotSubjectSpike, exp_alerts: []}
      - {eval_time: 260m, alertname: MotamotSubjectSpike, exp_alerts: []}

  - name: complaints about a silent subject pass the floor
    interval: 1m
    input_series:
      - series: 'motamot_posts_total{job="motamot", instance="a", label="positive"}'
        values: 0x120
      - series: 'motamot_subject_complaints_total{job="motamot", instance="a", subject="নগদ"}'
        values: 0x90 2+2x29
    alert_rule_test:
      - {eval_time: 99m, alertname: MotamotComplaintSpike, exp_alerts: []}
      - eval_time: 106m
        alertname: MotamotComplaintSpike
        exp_alerts:
          - exp_labels: {severity: warning, job: motamot, subject: নগদ, kind: complaints}
            exp_annotations:
              summary: 30 complaints about নগদ in 15 minutes, far above its recent level.
              runbook: docs/runbook.md#motamotcomplaintspike

  - name: an hour's backlog, cleared at once after a restart, is no spike
    interval: 1m
    input_series:
      - series: 'motamot_posts_total{job="motamot", instance="a", label="positive"}'
        values: 0+100x120 stale _x59 0 6100+100x30
      - series: 'motamot_subject_posts_total{job="motamot", instance="a", subject="busy", label="negative"}'
        values: 0+10x120 stale _x59 0 610+10x30
    alert_rule_test:
      - {eval_time: 185m, alertname: MotamotSubjectSpike, exp_alerts: []}
      - {eval_time: 190m, alertname: MotamotSubjectSpike, exp_alerts: []}
      - {eval_time: 195m, alertname: MotamotSubjectSpike, exp_alerts: []}
