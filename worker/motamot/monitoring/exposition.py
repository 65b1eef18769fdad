"""Turns a catalogue entry and its present values into what Prometheus reads."""

from collections.abc import Mapping
from typing import Any

from prometheus_client.metrics_core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
)
from prometheus_client.metrics_core import Metric as Family
from prometheus_client.utils import floatToGoString

from motamot.monitoring.catalogue import NONE, Metric
from motamot.monitoring.tally import Histogram

Reading = float | Histogram | Mapping[Any, float | Histogram]
"""With labels, a mapping from the label's value (a tuple, for several) to the series' value."""

_FAMILIES = {"counter": CounterMetricFamily, "gauge": GaugeMetricFamily}


def family(metric: Metric, reading: Reading) -> Family:
    series = dict(reading) if isinstance(reading, Mapping) else {(): reading}
    if metric.kind == "counter" and len(metric.labels) == 1:
        # From zero, or Prometheus would not see a rare reason's first step.
        (values,) = metric.labels.values()
        series = dict.fromkeys(values, 0.0) | series
    built: Any = _FAMILIES.get(metric.kind, HistogramMetricFamily)(
        metric.name, metric.meaning, labels=list(metric.labels)
    )
    for key, value in series.items():
        parts = key if isinstance(key, tuple) else (key,)
        labels = [NONE if part is None else str(part) for part in parts]
        if isinstance(value, Histogram):
            bounds = map(floatToGoString, (*metric.buckets, float("inf")))
            buckets = list(zip(bounds, value.counts.cumsum().tolist(), strict=True))
            built.add_metric(labels, buckets, value.total)
        else:
            built.add_metric(labels, value)
    result: Family = built
    return result
