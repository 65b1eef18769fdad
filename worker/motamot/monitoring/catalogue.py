"""Every metric of the worker, with its meaning. /metrics and docs/metrics.md follow from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from motamot.model.predictions import LABELS, STRENGTHS, Reason
from motamot.records.outcomes import NOTICE_REASONS, REJECT_REASONS

Swap = Literal["swapped", "unchanged", "refused"]

NONE = "none"
STAGES = ("decode", "classify", "encode", "publish")
SIGNALS = ("confidence", "unknown_words", "declined", *LABELS)
DRIFT_HALF_LIFE = 5_000

CATALOGUE: list["Metric"] = []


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
    "Results that mention a subject.",
    {"subject": "the names in the subjects file", "label": (*LABELS, NONE)},
)
DEAD_LETTERS = Metric(
    "motamot_dead_letters_total",
    "counter",
    "Records sent to the dead-letter topic.",
    {"reason": tuple(REJECT_REASONS)},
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
    "Offsets between this worker and the end of a partition. Only the owner reports it.",
    {"partition": "the input partitions that this worker owns"},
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
    "Offsets that the broker deleted before the group had read them.",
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
SWAPS = Metric(
    "motamot_model_swaps_total",
    "counter",
    "Attempts to load a new bundle while running.",
    {"result": get_args(Swap)},
)
REFUSED = Metric(
    "motamot_model_refused",
    "gauge",
    "1 while the bundle at --model is one that was refused, so that a restart would fail.",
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
