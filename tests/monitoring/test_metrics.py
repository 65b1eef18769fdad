import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.kafka.broker import TopicPartition
from motamot.labeller import Labelled, Labeller, PostSettings
from motamot.model.predictions import GRADES, NO_TEXT, Predictions
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import MOST_WAITING_BATCHES, Monitor
from motamot.monitoring.settings import MonitorSettings
from motamot.records.outcomes import REJECT_REASONS
from tests.bundles import renamed_copy
from tests.monitoring.scraping import Scrape

TEXTS = ["I love this", "খুব বাজে", "what a terrible day", "the bus leaves at nine", "", "zzqx ভালো"]
POSTS = [json.dumps({"text": text}).encode() for text in TEXTS]


def observe(monitor, classifier, values, delay=0.02, **post_settings):
    labelled = Labeller(PostSettings(**post_settings)).label(classifier, values, str)
    monitor.observe(labelled, records=len(values), publish_seconds=0.003, delay=delay)
    return labelled


def batch_of(grades):
    grade = np.array(grades, dtype=np.intp)
    confidence = np.where(grade < NO_TEXT, 0.4 + grade / 16, np.nan)
    complaint = np.zeros(len(grade), bool)
    predictions = Predictions(grade, confidence, confidence, complaint, 5 * len(grade), len(grade))
    seconds = dict.fromkeys(("decode", "classify", "encode"), 0.001)
    count = len(grade)
    return Labelled([b""] * count, [""] * count, range(count), [], [], predictions, {}, seconds)


def test_the_counts_are_those_of_the_published_results(monitor, classifier):
    labelled = observe(monitor, classifier, [*POSTS, b"{", b"{", None])
    results = list(map(json.loads, labelled.results))
    scrape = Scrape(monitor.url)

    kinds = Counter((r.get("reason", "labelled"), r["label"], r["strength"]) for r in results)
    for (outcome, label, strength), count in kinds.items():
        labels = {"outcome": outcome, "label": label or "none", "strength": strength or "none"}
        assert scrape.sum("posts_total", **labels) == count
    assert scrape.sum("posts_total") == len(POSTS)
    assert scrape.sum("records_total") == len(POSTS) + 3
    assert scrape.sum("notices_total", reason="tombstone") == 1
    assert scrape.sum("batch_size_records_bucket", le="3.0") == 0
    assert scrape.sum("batch_size_records_bucket", le="10.0") == 1
    assert scrape.sum("stage_duration_seconds_sum", stage="publish") == 0.003
    assert scrape.sum("stage_duration_seconds_sum", stage="decode") == labelled.seconds["decode"]
    confidences = [r["confidence"] for r in results if r["label"]]
    assert scrape.sum("confidence_ratio_sum") == pytest.approx(sum(confidences))


def test_a_batch_with_no_post_is_counted(monitor, classifier):
    observe(monitor, classifier, [b"[", b"\xff"])
    scrape = Scrape(monitor.url)
    assert scrape.sum("records_total") == monitor.totals()["dead_letters"] == 2
    assert scrape.by("drift_observed_ratio", "signal") == {}


def test_counters_exist_at_zero_before_their_first_event(monitor):
    monitor.set_topics(["raw"], ["support"])
    scrape = Scrape(monitor.url)
    assert scrape.by("dead_letters_total", "reason") == dict.fromkeys(REJECT_REASONS, 0)
    assert scrape.sum("skipped_offsets_total") == scrape.sum("complaints_total") == 0
    assert scrape.sum("routed_results_total", topic="support") == 0
    assert scrape.sum("posts_total", outcome="no_text") == 0
    assert "_created" not in scrape.text
    assert scrape.sum("model_swaps_total", result="refused") == 0


def test_every_series_and_label_value_is_in_the_catalogue(monitor, classifier):
    monitor.set_model(classifier)
    observe(monitor, classifier, POSTS)
    families = list(monitor.collect())
    assert len(families) == len(catalogue.CATALOGUE)
    for metric, family in zip(catalogue.CATALOGUE, families, strict=True):
        for sample in family.samples:
            assert sample.labels.keys() - {"le"} == metric.labels.keys()
            for label, values in metric.labels.items():
                assert isinstance(values, str) or sample.labels[label] in values


def test_delay_counts_each_record(monitor, classifier):
    observe(monitor, classifier, POSTS, delay=2)
    observe(monitor, classifier, POSTS[:1], delay=0)
    observe(monitor, classifier, POSTS, delay=None)
    scrape = Scrape(monitor.url)
    assert scrape.sum("end_to_end_delay_seconds_count") == len(POSTS) + 1
    assert scrape.sum("end_to_end_delay_seconds_sum") == 2 * len(POSTS)
    assert scrape.sum("end_to_end_delay_seconds_bucket", le="1.0") == 1


def test_lag_goes_with_the_partition(monitor):
    raw = [TopicPartition("raw", number) for number in range(3)]
    monitor.lag = lambda: {raw[0]: 5, raw[1]: 7}
    Scrape(monitor.url)
    monitor.lag = lambda: {raw[1]: 0, raw[2]: None}
    scrape = Scrape(monitor.url)
    assert scrape.by("partition_lag_records", "partition") == {"1": 0}
    assert scrape.sum("owned_partitions") == 2


def test_complaints_are_counted_in_all_and_by_subject(monitor):
    batch = batch_of([0, 0, 3])
    batch.predictions.complaint[:2] = True
    monitor.set_subjects(["Nagad", "Robi"])
    batch = replace(batch, subject_complaints={"Nagad": 1})
    monitor.observe(batch, records=3, publish_seconds=0, delay=0)
    monitor.set_subjects(["Nagad", "bKash"])
    scrape = Scrape(monitor.url)
    assert scrape.sum("complaints_total") == 2
    assert scrape.by("subject_complaints_total", "subject") == {"Nagad": 1, "bKash": 0}


def test_a_subjects_name_stays_text(classifier, tmp_path):
    name = 'রবি"} 1\nmotamot_forged{a="\\'
    path = tmp_path / "subjects.json"
    path.write_text(json.dumps({name: ["robi"], "Quiet": []}))
    with Monitor(MonitorSettings(metrics_port=0)) as monitor:
        monitor.set_subjects([name, "Quiet"])
        observe(monitor, classifier, [b'{"text": "I love robi"}'], subjects=path)
        scrape = Scrape(monitor.url)
    assert scrape.sum("subject_posts_total", subject=name) == 1
    assert scrape.sum("subject_posts_total", subject="Quiet") == 0
    assert not any("forged" in sample.name for sample in scrape.samples)


def test_drift_stands_beside_the_bundles_reference(monitor, classifier):
    monitor.set_model(classifier)
    predictions = observe(monitor, classifier, POSTS).predictions
    labelled = [row for row in predictions.rows() if row.label]
    scrape = Scrape(monitor.url)

    assert scrape.by("drift_observed_ratio", "signal") == pytest.approx(
        {
            "confidence": mean(row.confidence for row in labelled),
            "unknown_words": predictions.unknown_words / predictions.words,
            "declined": 1 - len(labelled) / len(POSTS),
            **{
                label: mean(row.label == label for row in labelled)
                for label in ("negative", "neutral", "positive")
            },
        }
    )
    known = classifier.manifest.reference
    assert scrape.by("drift_reference_ratio", "signal") == {
        "confidence": known.confidence,
        "unknown_words": known.unknown_word_rate,
        "declined": known.declined_rate,
        **known.label_mix,
    }


def count(monitor, grades):
    monitor.observe(batch_of(grades), records=len(grades), publish_seconds=0, delay=None)


def test_drift_forgets_old_posts(monitor):
    for grade in [0] * 20 + [NO_TEXT] * 5:
        count(monitor, [grade] * catalogue.DRIFT_HALF_LIFE)
        monitor.collect()
    declined = Scrape(monitor.url).sum("drift_observed_ratio", signal="declined")
    assert declined == pytest.approx(1 - 0.5**5, abs=1e-4)


def test_a_new_model_starts_drift_afresh_and_keeps_the_totals(monitor, classifier, tmp_path):
    monitor.set_model(classifier)
    observe(monitor, classifier, POSTS)
    other = Classifier.load(renamed_copy(tmp_path / "other", "other"))
    monitor.set_model(other)
    scrape = Scrape(monitor.url)
    assert scrape.by("drift_observed_ratio", "signal") == {}
    assert scrape.by("model_info", "version") == {other.version: 1}
    assert scrape.sum("posts_total") == len(POSTS)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.tuples(st.lists(st.integers(0, len(GRADES) - 1)), st.booleans())))
def test_totals_do_not_depend_on_batches_or_scrapes(batches):
    whole, parts = Monitor(MonitorSettings()), Monitor(MonitorSettings())
    count(whole, [grade for grades, _ in batches for grade in grades])
    for grades, scraped in batches:
        count(parts, grades)
        if scraped:
            parts.collect()

    def counts(monitor):
        samples = (sample for family in monitor.collect() for sample in family.samples)
        return [each for each in samples if each.name.endswith(("_total", "ratio_bucket"))]

    assert counts(parts) == counts(whole)


def test_a_value_on_a_bucket_s_edge_is_counted_as_the_library_would():
    values = [0.1, 0.4, 0.41, 0.9, 0.95, 1.0]
    ours, repeated, theirs = (catalogue.CONFIDENCE.build() for _ in range(3))
    ours.observe_all(np.array(values))
    for value in values:
        repeated.observe_repeatedly(value, 1)
        theirs.observe(value)
    buckets = [each.collect()[0].samples[:8] for each in (ours, repeated, theirs)]
    assert buckets[0] == buckets[1] == buckets[2]


def test_batches_do_not_pile_up_when_nobody_scrapes(monitor):
    for _ in range(3 * MOST_WAITING_BATCHES):
        count(monitor, [])
    assert len(monitor._waiting) < MOST_WAITING_BATCHES


def test_counting_makes_no_call_for_each_post(monitor):
    def calls(posts):
        batch, events = batch_of([1] * posts), []
        sys.setprofile(lambda *_: events.append(None))
        monitor.observe(batch, records=posts, publish_seconds=0, delay=0)
        monitor._count_posts()
        sys.setprofile(None)
        return len(events)

    assert calls(5) >= calls(5000)


def test_nothing_is_miscounted_while_scrapes_run(monitor):
    batch = batch_of([0, 3, NO_TEXT])

    def report():
        for _ in range(20_000):
            monitor.observe(batch, records=3, publish_seconds=0, delay=0)

    with ThreadPoolExecutor() as pool:
        reporting = pool.submit(report)
        while not reporting.done():
            scrape = Scrape(monitor.url)
            assert scrape.sum("posts_total") == scrape.sum("records_total")
    assert Scrape(monitor.url).sum("posts_total") == 60_000
