import re
import shutil

import kubernetes_validate
import pytest
import yaml

from motamot.cli.run import command as run
from motamot.monitoring.settings import MonitorSettings
from motamot.service.settings import DEAD_LETTER_TOPIC, INPUT_TOPIC, OUTPUT_TOPIC, StreamSettings
from tests.bundles import renamed_copy
from tests.deploy.programs import DEPLOY, ROOT, find, output
from tests.kafka.secured import PASSWORDS, secured_cluster
from tests.kafka.topics import Topics
from tests.kafka.waiting import wait_for
from tests.monitoring.releases import point
from tests.monitoring.scraping import Scrape
from tests.service.workers import posts

COMPONENTS = ("own-model", "sasl", "subjects")
BUILT_IN = ("v1", "apps/v1", "policy/v1")
LABELS = {"app.kubernetes.io/name": "motamot"}


class Manifests:
    """What kustomize builds once the lines of `components` are uncommented."""

    def __init__(self, folder, components=()):
        file = shutil.copytree(DEPLOY, folder / "deploy") / "kubernetes/kustomization.yaml"
        for name in components:
            file.write_text(file.read_text().replace(f"# - {name}\n", f"  - {name}\n"))
        self.all = list(yaml.safe_load_all(output(find("kubectl"), "kustomize", file.parent)))
        self.specs = {each["kind"]: each.get("spec") for each in self.all}
        self.pod = self.specs["Deployment"]["template"]["spec"]
        (self.container,) = self.pod["containers"]

    def variables(self, secret=None):
        (source,) = self.container["envFrom"]
        (config,) = (m for m in self.all if m["metadata"]["name"] == source["configMapRef"]["name"])
        return config["data"] | {
            each["name"]: each.get("value") or secret[each["valueFrom"]["secretKeyRef"]["key"]]
            for each in self.container.get("env", ())
        }

    def mount(self, volume):
        assert volume in (each["name"] for each in self.pod["volumes"])
        (mount,) = (each for each in self.container["volumeMounts"] if each["name"] == volume)
        return mount["mountPath"]

    def start(self, image, broker, mounts=None, secret=None):
        variables = self.variables(secret)
        changes = {self.mount(volume): folder for volume, folder in (mounts or {}).items()}
        changes[variables["MOTAMOT_BOOTSTRAP_SERVERS"]] = broker
        return image.run(self.container["args"], variables, changes)

    def wait_for_probes(self, worker):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            worker.wait_until_ok(self.container[probe]["httpGet"]["path"])


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    return Manifests(tmp_path_factory.mktemp("kustomize"), COMPONENTS)


def test_built_in_kinds_match_the_schemas_of_kubernetes(full):
    built_in = [each for each in full.all if each["apiVersion"] in BUILT_IN]
    assert {each["kind"] for each in built_in} == {"ConfigMap", "Deployment", "PodDisruptionBudget"}
    for manifest in built_in:
        kubernetes_validate.validate(manifest, "1.34", strict=True)


def test_the_pod_is_locked_down_and_no_secret_is_written_out(full):
    assert full.pod["securityContext"]["runAsNonRoot"]
    assert full.pod["enableServiceLinks"] is full.pod["automountServiceAccountToken"] is False
    assert full.container["securityContext"] == {
        "allowPrivilegeEscalation": False,
        "readOnlyRootFilesystem": True,
        "capabilities": {"drop": ["ALL"]},
    }
    assert "Secret" not in full.specs


def test_kubernetes_waits_longer_than_the_worker_does(full):
    settings, liveness = StreamSettings(), full.container["livenessProbe"]
    assert full.pod["terminationGracePeriodSeconds"] > settings.shutdown_grace
    wait = liveness["periodSeconds"] * (liveness["failureThreshold"] - 1)
    assert MonitorSettings().stall_timeout + wait > settings.retry_deadline


def test_the_other_objects_point_at_the_workers(full):
    assert full.specs["Deployment"]["template"]["metadata"]["labels"] == LABELS
    for kind in ("Deployment", "PodDisruptionBudget", "PodMonitor"):
        assert full.specs[kind]["selector"] == {"matchLabels": LABELS}
    (endpoint,) = full.specs["PodMonitor"]["podMetricsEndpoints"]
    port = {"name": endpoint["port"], "containerPort": MonitorSettings().metrics_port}
    assert full.container["ports"] == [port]


def test_keda_follows_the_workers_own_group_up_to_the_partition_count(full):
    (trigger,) = full.specs["ScaledObject"]["triggers"]
    metadata, variables = trigger["metadata"], full.variables({"username": "worker"})
    assert {value for key, value in metadata.items() if key.endswith("FromEnv")} < variables.keys()
    assert (metadata["offsetResetPolicy"], metadata["allowIdleConsumers"]) == ("earliest", "false")
    assert not metadata.keys() & {"topic", "topicFromEnv"}, "KEDA takes no list of topics"
    assert "replicas" not in full.specs["Deployment"]


def test_the_accurate_model_is_served_from_where_the_image_puts_it(compose, tmp_path):
    manifests = Manifests(tmp_path, ["accurate"])
    worker = compose("deploy/compose.accurate.yml")["worker"]
    (folder,) = re.findall(r'download "\$MODEL" --out (\S+)', (DEPLOY / "Dockerfile").read_text())
    assert (
        manifests.variables()["MOTAMOT_MODEL"] == worker["environment"]["MOTAMOT_MODEL"] == folder
    )
    assert worker["build"]["args"] == {"MODEL": "accurate"}
    assert manifests.container["resources"]["requests"]["memory"] == "1Gi"


def test_every_variable_is_one_that_the_worker_reads(full, compose):
    variables = full.variables({"username": "worker"}) | compose()["worker"]["environment"]
    assert variables.keys() <= {option.envvar for option in run.params}


def test_the_worker_passes_its_probes_labels_and_stops(image, compose_kafka, tmp_path):
    manifests, (topics, broker) = Manifests(tmp_path), compose_kafka
    variables = manifests.variables()
    topics.send(variables["MOTAMOT_INPUT_TOPIC"], posts([424242]))
    with manifests.start(image, broker) as worker:
        manifests.wait_for_probes(worker)
        results = variables["MOTAMOT_OUTPUT_TOPIC"]
        wait_for(lambda: b"424242" in [record.key for record in topics.scan(results)], "the result")
        assert worker.stop() == 0


def test_a_mounted_bundle_is_swapped_and_subjects_are_read(image, compose_kafka, tmp_path):
    manifests = Manifests(tmp_path, ["own-model", "subjects"])
    for name in ("first", "second"):
        renamed_copy(tmp_path / name, name)
    point(tmp_path / "current", "first")
    mounts = {"models": tmp_path, "subjects": ROOT / "examples"}
    with manifests.start(image, compose_kafka[1], mounts) as worker:
        manifests.wait_for_probes(worker)
        assert 'version="first-' in Scrape(worker.url).text
        assert "Metro rail" in Scrape(worker.url).by("subject_posts_total", "subject")
        point(tmp_path / "current", "second")
        wait_for(lambda: 'version="second-' in Scrape(worker.url).text, "the second model")
        assert worker.stop() == 0


def test_the_worker_logs_in_with_the_mounted_secret(image, kafka_installed, tmp_path):
    find("openssl")
    manifests = Manifests(tmp_path, ["sasl"])
    (tmp_path / "password").write_text(PASSWORDS["worker"])
    with secured_cluster(tmp_path) as cluster:
        topics = Topics(cluster.servers)
        for name in (INPUT_TOPIC, OUTPUT_TOPIC, DEAD_LETTER_TOPIC):
            topics.create(name=name)
        topics.send(INPUT_TOPIC, posts([1]))
        secret = {"username": "worker"}
        with manifests.start(
            image, cluster.address("LOGIN"), {"kafka": tmp_path}, secret
        ) as worker:
            manifests.wait_for_probes(worker)
            wait_for(lambda: topics.read(OUTPUT_TOPIC), "the result")
