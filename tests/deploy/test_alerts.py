import re

import yaml

from motamot.monitoring.catalogue import CATALOGUE
from tests.deploy.programs import DEPLOY, ROOT, find, output

FOLDER = DEPLOY / "prometheus"
(GROUP,) = yaml.safe_load((FOLDER / "alerts.yml").read_text())["groups"]
ALERTS = {rule["alert"]: rule for rule in GROUP["rules"] if "alert" in rule}


def test_promtool_accepts_the_configuration_and_passes_the_rules_tests():
    output(find("promtool"), "check", "config", FOLDER / "prometheus.yml")
    output(find("promtool"), "test", "rules", FOLDER / "alerts.test.yml")


def test_every_alert_is_shown_to_fire_and_to_keep_quiet():
    tests = yaml.safe_load((FOLDER / "alerts.test.yml").read_text())["tests"]
    checks = [check for test in tests for check in test["alert_rule_test"]]
    shown = {(check["alertname"], bool(check["exp_alerts"])) for check in checks}
    assert shown == {(name, fires) for name in ALERTS for fires in (True, False)}


def test_every_alert_points_to_its_runbook_entry():
    runbook = (ROOT / "docs/runbook.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^## (Motamot\w+)$", runbook, re.MULTILINE)) == ALERTS.keys()
    for name, rule in ALERTS.items():
        assert rule["annotations"]["runbook"] == f"docs/runbook.md#{name.lower()}"


def test_rules_and_pages_name_only_metrics_that_exist():
    known = {metric.name for metric in CATALOGUE}
    for path in (FOLDER / "alerts.yml", ROOT / "docs/runbook.md", ROOT / "docs/operations.md"):
        names = re.findall(r"(?<![:^])\bmotamot_\w+", path.read_text(encoding="utf-8"))
        assert {re.sub(r"_(bucket|sum|count)$", "", name) for name in names} - known == set(), path
