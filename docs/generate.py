"""`python -m docs.generate` writes the files that follow from a declaration elsewhere."""

import inspect
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from motamot.cli.main import COMMANDS, load_command
from motamot.monitoring.catalogue import CATALOGUE, Metric
from motamot.records.schemas import schema_files

ROOT = Path(__file__).parent.parent
NOTICE = "Written by `make docs` from {}. Change that, not this."

SETTINGS = """\
# Settings

Every option of every command. A flag wins over its variable, and an empty variable counts as unset.
An option that may be repeated takes its variable's values separated by spaces. No flag takes a
password: give a file, or `MOTAMOT_SASL_PASSWORD` and `MOTAMOT_TLS_KEY_PASSWORD`.

The exit status is 0 when the job is done, 1 when it failed, and 2 for wrong usage or settings.
Results go to standard output, and all else to standard error.
"""

METRICS = """\
# Metrics

`motamot run` serves these at `/metrics`, with the Prometheus client's usual `process_` metrics on
Linux. A batch is counted once it is committed. No label takes its value from a post, and every
counter starts at zero. [Operations](operations.md) has the health checks, the dashboard and
example queries; the [runbook](runbook.md) has the alerts.
"""

PROMETHEUS_RULE = """\
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: motamot
spec:
"""


def generated() -> dict[Path, str]:
    return {
        ROOT / "docs/settings.md": _page(SETTINGS, "the commands' declarations", _settings()),
        ROOT / "docs/metrics.md": _page(
            METRICS, "worker/motamot/monitoring/catalogue.py", [_metrics()]
        ),
        ROOT / "deploy/kubernetes/prometheus-rule.yaml": _prometheus_rule(),
        **{ROOT / path: content for path, content in schema_files().items()},
    }


def _page(opening: str, source: str, parts: Iterable[str]) -> str:
    return "\n\n".join([f"<!-- {NOTICE.format(source)} -->", opening.strip(), *parts]) + "\n"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(
        "| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines
    )


def _code(values: Iterable[object]) -> str:
    return ", ".join(f"`{f'{value:g}' if isinstance(value, float) else value}`" for value in values)


def _settings() -> Iterable[str]:
    described: dict[tuple[str, ...], str] = {}
    for name in COMMANDS:
        command = load_command(name)
        context = click.Context(command, info_name=name)
        yield f"## {name}"
        yield f"```\nmotamot {name} {' '.join(command.collect_usage_pieces(context))}\n```"
        yield inspect.cleandoc(command.help).replace("\b\n", "")
        rows = [_option(p, context) for p in command.params if isinstance(p, click.Option)]
        own = [row for row in rows if described.setdefault(row, name) == name]
        if own:
            headings = "option", "variable", "default", "meaning"
            filled = [n for n in range(len(headings)) if any(row[n] for row in own)]
            yield _table([headings[n] for n in filled], ([row[n] for n in filled] for row in own))
        for first in dict.fromkeys(described[row] for row in rows if row not in own):
            shared = (
                row[0].strip("`").split()[0].rstrip(",") for row in rows if described[row] == first
            )
            yield f"As for [{first}](#{first}): {_code(shared)}."


def _option(option: click.Option, context: click.Context) -> tuple[str, ...]:
    usage = ", ".join(option.opts)
    if not option.is_flag:
        choices = getattr(option.type, "choices", None)
        usage += " " + ("|".join(choices) if choices else option.make_metavar(context))
    default = option.to_info_dict()["default"]
    defaults = default if isinstance(default, tuple | list) else [default]
    return (
        f"`{usage}`",
        _code([option.envvar] if option.envvar else []),
        "required"
        if option.required
        else _code(value for value in defaults if value is not None and value is not False),
        option.help or "",
    )


def _metrics() -> str:
    rows = ((f"`{m.name}`", m.kind, m.meaning + _details(m)) for m in CATALOGUE)
    return _table(("metric", "type", "meaning"), rows)


def _details(metric: Metric) -> str:
    labels = (
        f"<br>**{label}**: {values if isinstance(values, str) else _code(values)}"
        for label, values in metric.labels.items()
    )
    buckets = ", ".join(f"{bound:g}" for bound in metric.buckets)
    return "".join(labels) + (f"<br>Buckets: {buckets}" if buckets else "")


def _prometheus_rule() -> str:
    source = "deploy/prometheus/alerts.yml"
    rules = textwrap.indent((ROOT / source).read_text(encoding="utf-8"), "  ")
    return f"# {NOTICE.format(source)}\n{PROMETHEUS_RULE}{rules}"


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, encoding="utf-8")
