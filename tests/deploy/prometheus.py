"""A real Prometheus on loopback, with the configuration in deploy/prometheus."""

import json
import math
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

import yaml

from tests.deploy.image import Container
from tests.deploy.programs import DEPLOY, find
from tests.kafka.broker import HOST, free_port
from tests.monitoring.scraping import get


class Prometheus(Container):
    def ask(self, endpoint, **parameters):
        status, text = get(f"{self.url}/api/v1/{endpoint}?{urlencode(parameters)}")
        assert status == 200, text
        return json.loads(text)["data"]

    def values(self, query):
        found = (float(series["value"][1]) for series in self.ask("query", query=query)["result"])
        return list(filter(math.isfinite, found))


@contextmanager
def prometheus(folder, targets):
    """`targets` stand in for what Docker's DNS would answer."""
    shutil.copytree(DEPLOY / "prometheus", folder)
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "2s", "evaluation_interval": "1s"}
    (job,) = config["scrape_configs"]
    del job["dns_sd_configs"]
    job["static_configs"] = [{"targets": targets}]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"{HOST}:{free_port()}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
    command = [find("prometheus"), *options, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            server = Prometheus(process, address)
            server.wait_until_ok("/-/ready")
            yield server
        finally:
            process.kill()
