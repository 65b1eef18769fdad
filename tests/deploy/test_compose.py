import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from motamot.monitoring.settings import MonitorSettings
from motamot.service.settings import OUTPUT_TOPIC, StreamSettings
from tests.bundles import renamed_copy
from tests.deploy.programs import DEPLOY, ROOT, find, output
from tests.deploy.prometheus import prometheus
from tests.kafka.waiting import wait_for
from tests.monitoring.releases import point
from tests.monitoring.scraping import Scrape, get

PORT = MonitorSettings().metrics_port
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/motamot.json").read_text())


def start(image, service, broker):
    mounts = {volume["target"]: volume["source"] for volume in service["volumes"]}
    return image.run(service["command"], service["environment"], {"kafka:19092": broker, **mounts})


def dashboard_queries():
    """As Grafana sends them, with every variable at All."""
    values = {
        f"${variable['name']}": variable.get("allValue")
        for variable in DASHBOARD["templating"]["list"]
    } | {"$__rate_interval": "1m"}
    return [
        re.sub(r"\$\w+", lambda name: values[name[0]], target["expr"])
        for panel in DASHBOARD["panels"]
        for target in panel.get("targets", ())
    ]


def test_images_are_pinned_and_servers_are_checked_and_on_loopback(compose):
    for name, service in compose().items():
        assert "build" in service or re.search(r":v?\d+\.\d+\.\d+$", service["image"]), name
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}, name
        assert "healthcheck" in service or name in ("topics", "feed"), name
        for volume in service.get("volumes", ()):
            assert volume["type"] == "volume" or Path(volume["source"]).exists(), volume


def test_workers_can_be_scaled_found_and_stopped(compose):
    worker = compose()["worker"]
    assert not worker.keys() & {"ports", "container_name"}
    assert int(worker["stop_grace_period"].removesuffix("s")) > StreamSettings().shutdown_grace
    (job,) = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    (discovery,) = job["dns_sd_configs"]
    assert (discovery["names"], discovery["type"], discovery["port"]) == (["worker"], "A", PORT)


def test_grafana_is_given_the_dashboard_and_its_data_source(compose):
    services = compose()
    mounts = {v["target"]: Path(v["source"]) for v in services["grafana"]["volumes"]}

    def provisioned(kind):
        (file,) = mounts[f"/etc/grafana/provisioning/{kind}"].iterdir()
        return yaml.safe_load(file.read_text())

    (provider,) = provisioned("dashboards")["providers"]
    home = Path(services["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert str(home.parent) == provider["options"]["path"]
    assert json.loads((mounts[str(home.parent)] / home.name).read_text()) == DASHBOARD
    (source,) = provisioned("datasources")["datasources"]
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"


@pytest.fixture(scope="class")
def workers(compose, compose_kafka, image):
    services, (_, broker) = compose(), compose_kafka
    with ExitStack() as stack:
        feed = stack.enter_context(start(image, services["feed"], broker))
        workers = [
            stack.enter_context(start(image, services["worker"], broker))
            for _ in range(services["worker"]["deploy"]["replicas"])
        ]
        for worker in workers:
            worker.wait_until_ok("/readyz")
        yield workers
        assert [container.stop() for container in (feed, *workers)] == [0, 0, 0]


class TestTheRunningStack:
    def test_the_feed_comes_out_labelled_with_its_subjects(self, workers, compose_kafka):
        topics, _ = compose_kafka
        posts = (ROOT / "examples/posts.jsonl").read_text(encoding="utf-8").splitlines()
        unseen = {json.loads(post)["text"] for post in posts}

        def all_seen():
            results = [json.loads(record.value) for record in topics.scan(OUTPUT_TOPIC)]
            return unseen <= {result["source"]["text"] for result in results} and results

        results = wait_for(all_seen, "every example post")
        named = Scrape(workers[0].url).by("subject_posts_total", "subject").keys()
        assert set() < {subject for each in results for subject in each["subjects"]} <= named

    def test_the_health_check_passes_only_beside_a_worker(self, workers, compose, image):
        _, *check = compose()["worker"]["healthcheck"]["test"]

        def status(url):
            return image.call(
                *(a.replace(f"http://127.0.0.1:{PORT}", url) for a in check)
            ).returncode

        assert status(workers[0].url) == 0
        assert status(workers[0].url + "/elsewhere") == 1

    def test_the_metrics_keep_prometheus_conventions(self, workers):
        output(find("promtool"), "check", "metrics", stdin=get(f"{workers[0].url}/metrics")[1])

    def test_every_dashboard_query_returns_data_and_the_rules_run(self, workers, tmp_path):
        manual = (ROOT / "docs/operations.md").read_text(encoding="utf-8")
        examples = re.findall(r"\| `(.+\(.*motamot_.+)` \|$", manual, re.MULTILINE)
        queries = dashboard_queries() + examples
        rules = (DEPLOY / "prometheus/alerts.yml").read_text(encoding="utf-8")
        assert len(queries) > 30
        assert len(examples) >= 6
        with prometheus(tmp_path / "prometheus", [worker.address for worker in workers]) as server:
            for query in queries:
                # A spike's threshold needs an hour of history. promtool's tests cover it.
                if "motamot_spike_threshold" in query:
                    assert query.partition("{")[0] in rules
                    server.values(query)
                    continue
                wait_for(lambda query=query: server.values(query), query)
            wait_for(lambda: server.values("count(motamot_model_info)") == [2], "both workers")
            wait_for(lambda: server.values("job:motamot_lag_records:sum"), "the rules")
            # That one is pending until the workers are half a minute old.
            assert not server.values('ALERTS{alertname!="MotamotNoWorker"}')
            (group,) = server.ask("rules")["groups"]
            assert {rule["health"] for rule in group["rules"]} == {"ok"}


def test_a_users_own_bundle_is_mounted_and_swapped(compose, compose_kafka, image, tmp_path):
    for name in ("first", "second"):
        renamed_copy(tmp_path / name, name)
    point(tmp_path / "current", "first")
    service = compose("deploy/compose.own-model.yml", MODELS=str(tmp_path))["worker"]
    with start(image, service, compose_kafka[1]) as worker:
        worker.wait_until_ok("/readyz")
        assert 'version="first-' in Scrape(worker.url).text
        point(tmp_path / "current", "second")
        wait_for(lambda: 'version="second-' in Scrape(worker.url).text, "the second model")
        assert worker.stop() == 0
