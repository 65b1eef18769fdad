"""Every metric of the worker, with its meaning. /metrics and docs/metrics.md follow from this."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray
from prometheus_client import Counter, Gauge, Histogram

from motamot.model.predictions import LABELS, STRENGTHS, Reason
from motamot.records.outcomes import NOTICE_REASONS, REJECT_REASONS

NONE = "none"
SWAP_RESULTS = ("swapped", "unchanged", "refused")
STAGES = ("decode", "classify", "encode", "publish")
SIGNALS = ("confidence", "unknown_words", "declined", *LABELS)
DRIFT_HALF_LIFE = 5_000

CATALOGUE: list["Metric"] = []


class BulkHistogram(Histogram):
    """`observe` takes a Python call a value, and the library has no other way in."""

    def observe_repeatedly(self, value: float, times: int) -> None:
        self._sum.inc(value * times)
        self._buckets[bisect_left(self._upper_bounds, value)].inc(times)

    def observe_all(self, values: NDArray[np.float64]) -> None:
        self._sum.inc(float(values.sum()))
        below = 0
        for bucket, bound in zip(self._buckets, self._upper_bounds, strict=True):
            count = int(np.count_nonzero(values <= bound))
            bucket.inc(count - below)
            below = count


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    kind: Literal["counter", "gauge", "histogram"]
    meaning: str
    labels: Mapping[str, tuple[str, ...] | str] = field(default_factory=dict)
    """For each label, all its values, or a phrase that says what bounds them."""
    buckets: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        CATALOGUE.append(self)

    def build(self) -> Any:
        """prometheus-client's object for it, in no registry."""
        arguments = self.name, self.meaning, list(self.labels)
        if self.kind == "histogram":
            return BulkHistogram(*arguments, registry=None, buckets=self.buckets)
        return (Counter if self.kind == "counter" else Gauge)(*arguments, registry=None)


RECORDS = Metric(
    "motamot_records_total",
    "counter",
    "Input records dealt with and committed. A record may hold several posts, or none.",
)
POSTS = Metric(
    "motamot_posts_total",
    "counter",
    "Results published. A declined post has its reason as the outcome.",
    {
        "outcome": ("labelled", *get_args(Reason)),
        "label": (*LABELS, NONE),
        "strength": (*STRENGTHS, NONE),
    },
)
SUBJECT_POSTS = Metric(
    "motamot_subject_posts_total",
    "counter",
    "Results that mention a subject, by their label for that subject.",
    {"subject": "the names in the subjects file", "label": (*LABELS, NONE)},
)
COMPLAINTS = Metric("motamot_complaints_total", "counter", "Results that are complaints.")
SUBJECT_COMPLAINTS = Metric(
    "motamot_subject_complaints_total",
    "counter",
    "Complaints that mention a subject, unless their label for that subject is positive.",
    {"subject": "the names in the subjects file"},
)
ROUTED = Metric(
    "motamot_routed_results_total",
    "counter",
    "Results also sent to the topic of a route.",
    {"topic": "the topics named by --route"},
)
DEAD_LETTERS = Metric(
    "motamot_dead_letters_total",
    "counter",
    "Records sent to the dead-letter topic.",
    {"reason": tuple(REJECT_REASONS), "topic": "the input topics"},
)
NOTICES = Metric(
    "motamot_notices_total",
    "counter",
    "Records that hold no post and are no error.",
    {"reason": tuple(NOTICE_REASONS)},
)
STAGE_SECONDS = Metric(
    "motamot_stage_duration_seconds",
    "histogram",
    "Time that a batch spends in each stage. Publishing lasts until the offsets are committed.",
    {"stage": STAGES},
    (0.0001, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
BATCH_SIZE = Metric(
    "motamot_batch_size_records",
    "histogram",
    "Records in a batch. It rises when the worker is behind.",
    buckets=(1, 3, 10, 30, 100, 300, 1000, 3000, 10000, 30000),
)
DELAY = Metric(
    "motamot_end_to_end_delay_seconds",
    "histogram",
    "From a record's Kafka timestamp to its commit. "
    "Each record of a batch counts with the delay of the batch's first.",
    buckets=(0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600, 3600, 86400),
)
LAG = Metric(
    "motamot_partition_lag_records",
    "gauge",
    "Offsets between this worker and the end of a partition, those behind an open transaction too. "
    "Only the owner reports it.",
    {"topic": "the input topics", "partition": "the partitions that this worker owns"},
)
PARTITIONS = Metric(
    "motamot_owned_partitions", "gauge", "Input partitions that this worker owns; 0 for a spare."
)
REBALANCES = Metric(
    "motamot_rebalances_total", "counter", "Times that this worker gained or lost partitions."
)
COMMIT_FAILURES = Metric(
    "motamot_commit_failures_total",
    "counter",
    "Commits that the broker refused. Their records are read again.",
)
SKIPPED_OFFSETS = Metric(
    "motamot_skipped_offsets_total",
    "counter",
    "Offsets that the broker deleted before the group had read them, or that --skip passed over.",
)
RECREATED_TOPICS = Metric(
    "motamot_recreated_topics_total",
    "counter",
    "Times that an input topic was deleted and made again under this worker.",
)
BROKER_READY = Metric("motamot_broker_ready", "gauge", "1 while the broker answers, else 0.")
LOOP_AGE = Metric(
    "motamot_loop_age_seconds",
    "gauge",
    "Time since the loop last went round, which it does even with nothing to read.",
)
MODEL = Metric(
    "motamot_model_info",
    "gauge",
    "Always 1; its label names the model that is serving.",
    {"version": "one, the same as `model` in the results"},
)
MODEL_SWAPS = Metric(
    "motamot_model_swaps_total",
    "counter",
    "Attempts to load a new bundle while running.",
    {"result": SWAP_RESULTS},
)
MODEL_REFUSED = Metric(
    "motamot_model_refused",
    "gauge",
    "1 while the bundle at --model is one that was refused, so that a restart would fail.",
)
SUBJECTS_SWAPS = Metric(
    "motamot_subjects_swaps_total",
    "counter",
    "Attempts to load a new subjects file while running.",
    {"result": SWAP_RESULTS},
)
SUBJECTS_REFUSED = Metric(
    "motamot_subjects_refused",
    "gauge",
    "1 while the file at --subjects is one that was refused, so that a restart would fail.",
)
DROPPED_LOG_LINES = Metric(
    "motamot_dropped_log_lines_total",
    "counter",
    "Lines of the log that were dropped because nothing was reading standard error.",
)
CONFIDENCE = Metric(
    "motamot_confidence_ratio",
    "histogram",
    "Confidence of labelled posts.",
    buckets=(0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95),
)
WORDS = Metric("motamot_words_total", "counter", "Words that the model read.")
UNKNOWN_WORDS = Metric(
    "motamot_unknown_words_total", "counter", "Words that are not in the model's vocabulary."
)
DRIFT_OBSERVED = Metric(
    "motamot_drift_observed_ratio",
    "gauge",
    "Mean confidence, unknown-word rate, declined rate and each label's share of labelled posts, "
    f"over recent posts: a post's weight halves every {DRIFT_HALF_LIFE:,} posts. "
    "A new model starts it afresh.",
    {"signal": SIGNALS},
)
DRIFT_REFERENCE = Metric(
    "motamot_drift_reference_ratio",
    "gauge",
    "The same figures on the posts that the bundle was calibrated on.",
    {"signal": SIGNALS},
)
