"""`python -m benchmarks --data DIR`."""

import json
import os
import platform
import signal
import sys
import time
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks import offline, report, streaming
from benchmarks.bench import Bench
from benchmarks.chart import draw_chart
from benchmarks.processes import CORES, ROOT, leave_the_last_core_free
from motamot import Classifier

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        *(offline.classify, offline.start_up, offline.files, offline.train),
        *(streaming.throughput, streaming.features, streaming.soak, streaming.slow_output),
        *(streaming.latency, streaming.accurate, offline.accuracy, offline.download),
    )
}
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


@click.command(context_settings={"show_default": True})
@click.option("--data", type=FOLDER, required=True, help="The public data sets' folder.")
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="A part; may be repeated.")
@click.option("--passes", default=3, type=click.IntRange(1))
@click.option("--scale", default=1.0, help="Multiplies the numbers of posts; 0.05 for a trial.")
@click.option("--accurate", default="accurate", help="Or its folder; '' scores the others alone.")
@click.option("--checkout", type=FOLDER, help="Another checkout, to time its `classify` too.")
@click.option(
    "--folder",
    type=FOLDER,
    default="build/benchmarks",
    help="For results.json, which keeps the parts not run this time, and the peers' models.",
)
@click.option("--quix-python", type=Path, default=Path(sys.prefix, "quix/bin/python"))
@click.option("--publish", is_flag=True, help="Rewrite the tables and the chart in docs/.")
@click.option("--report-only", is_flag=True, help="Measure nothing, and use the stored results.")
def main(only: tuple[str, ...], publish: bool, report_only: bool, **options: object) -> None:
    """Measure Motamot beside its peers, and print the tables. Needs Linux, Java and Maven."""
    bench = Bench(**options)
    bench.folder.mkdir(parents=True, exist_ok=True)
    stored = bench.folder / "results.json"
    results = json.loads(stored.read_text()) if stored.exists() else {}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    leave_the_last_core_free()
    with bench.cleanup:
        for name in () if report_only else only or PARTS:
            start = time.monotonic()
            results[name] = {"measured": PARTS[name](bench), "conditions": _conditions(bench, name)}
            stored.write_text(json.dumps(results))
            click.echo(f"{name}: {time.monotonic() - start:.0f} s", err=True)
    measured = {name: part["measured"] for name, part in results.items()}
    tables = report.tables(measured)
    click.echo("\n\n".join(tables.values()))
    if publish:
        if missing := {"throughput", "accuracy"} - results.keys():
            raise click.UsageError(f"--publish needs {', '.join(sorted(missing))} to be run")
        report.fill(ROOT / "docs/speed.md", tables)
        (ROOT / "docs/speed.svg").write_text(draw_chart(measured), "utf-8")
        (ROOT / "benchmarks/results.json").write_text(json.dumps(results) + "\n")


def _conditions(bench: Bench, part: str) -> dict:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0]
    libraries = "onnxruntime numpy msgspec confluent-kafka kafka-python torch transformers"
    model = bench.accurate if part in ("accurate", "accuracy", "download") else None
    return {
        "model": Classifier.load(model or None).version,
        "passes": bench.passes,
        "scale": bench.scale,
        "processor": processor.strip("\t :"),
        "cores": len(CORES),
        "load": round(os.getloadavg()[0], 1),
        "python": platform.python_version(),
        **{name: version(name) for name in libraries.split()},
    }


main()
