"""Reads a worker's HTTP endpoints as Prometheus and the kubelet do."""

from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families


def get(url):
    try:
        response = build_opener(ProxyHandler({})).open(url, timeout=60)
    except HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


class Scrape:
    def __init__(self, url):
        status, self.text = get(f"{url}/metrics")
        assert status == 200
        families = text_string_to_metric_families(self.text)
        self.samples = [sample for family in families for sample in family.samples]

    def _matching(self, name, labels):
        return [
            sample
            for sample in self.samples
            if sample.name == f"motamot_{name}" and labels.items() <= sample.labels.items()
        ]

    def sum(self, name, **labels):
        matching = self._matching(name, labels)
        assert matching, f"no series {name} with {labels}"
        return sum(sample.value for sample in matching)

    def by(self, name, label, **labels):
        return {sample.labels[label]: sample.value for sample in self._matching(name, labels)}
