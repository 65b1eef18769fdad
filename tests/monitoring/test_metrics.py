import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from statistics import mean

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot import Classifier
from motamot.labeller import Labelled, Labeller, PostSettings
from motamot.model.predictions import GRADES, NO_TEXT, Predictions
from motamot.monitoring import catalogue
from motamot.monitoring.monitor import Monitor
from motamot.monitoring.settings import MonitorSettings
from motamot.monitoring.tally import MAX_WAITING_BATCHES, Tally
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
    assert scrape.sum("dead_letters_total", reason="invalid_json") == 2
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
    assert scrape.sum("dead_letters_total") == scrape.sum("records_total") == 2
    assert scrape.by("drift_observed_ratio", "signal") == {}


def test_counters_exist_at_zero_before_their_first_event(monitor):
    scrape = Scrape(monitor.url)
    assert scrape.by("dead_letters_total", "reason") == dict.fromkeys(REJECT_REASONS, 0)
    assert scrape.sum("skipped_offsets_total") == 0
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


def test_delay_counts_each_record_and_is_never_negative(monitor, classifier):
    observe(monitor, classifier, POSTS, delay=2)
    observe(monitor, classifier, POSTS[:1], delay=-30)
    observe(monitor, classifier, POSTS, delay=None)
    scrape = Scrape(monitor.url)
    assert scrape.sum("end_to_end_delay_seconds_count") == len(POSTS) + 1
    assert scrape.sum("end_to_end_delay_seconds_sum") == 2 * len(POSTS)
    assert scrape.sum("end_to_end_delay_seconds_bucket", le="1.0") == 1


def test_lag_goes_with_the_partition(monitor):
    monitor.set_lag({0: 5, 1: 7})
    monitor.set_lag({1: 0, 2: None})
    scrape = Scrape(monitor.url)
    assert scrape.by("partition_lag_records", "partition") == {"1": 0}
    assert scrape.sum("owned_partitions") == 2


def test_group_events_are_counted(monitor):
    monitor.rebalanced()
    monitor.rebalanced()
    monitor.commit_failed()
    monitor.skipped(40)
    scrape = Scrape(monitor.url)
    names = "rebalances_total", "commit_failures_total", "skipped_offsets_total"
    assert list(map(scrape.sum, names)) == [2, 1, 40]


def test_a_subjects_name_stays_text(classifier, tmp_path):
    name = 'রবি"} 1\nmotamot_forged{a="\\'
    path = tmp_path / "subjects.json"
    path.write_text(json.dumps({name: ["robi"], "Quiet": []}))
    with Monitor(MonitorSettings(metrics_port=0), [name, "Quiet"]) as monitor:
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


def test_drift_forgets_old_posts():
    tally = Tally(())
    for grade in [0] * 20 + [NO_TEXT] * 5:
        tally.add(batch_of([grade] * catalogue.DRIFT_HALF_LIFE), 1, 0, 0)
        tally.settle()
    assert tally.drift.observed()["declined"] == pytest.approx(1 - 0.5**5, abs=1e-4)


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
    whole, parts = Tally(()), Tally(())
    whole.add(batch_of([grade for grades, _ in batches for grade in grades]), 0, 0, None)
    for grades, scraped in batches:
        parts.add(batch_of(grades), len(grades), 0, None)
        if scraped:
            parts.settle()
    whole.settle()
    parts.settle()
    assert parts.grades.tolist() == whole.grades.tolist()
    assert parts.confidence.counts.tolist() == whole.confidence.counts.tolist()
    assert (parts.words, parts.unknown_words) == (whole.words, whole.unknown_words)


def test_batches_do_not_pile_up_when_nobody_scrapes():
    tally = Tally(())
    for _ in range(3 * MAX_WAITING_BATCHES):
        tally.add(batch_of([]), 1, 0, None)
    assert tally.records == 3 * MAX_WAITING_BATCHES


def test_counting_makes_no_call_for_each_post():
    def calls(posts):
        tally, batch, events = Tally(()), batch_of([1] * posts), []
        sys.setprofile(lambda *_: events.append(None))
        tally.add(batch, posts, 0, 0)
        tally.settle()
        sys.setprofile(None)
        return len(events)

    assert calls(5000) <= calls(5)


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
