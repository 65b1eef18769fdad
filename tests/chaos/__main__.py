"""`make chaos`."""

import shutil
import signal
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import click

from tests.chaos.faults import run_faults
from tests.kafka.jars import Unavailable

CLIENTS = ("kafka-python", "librdkafka")
DELIVERIES = ("at-least-once", "exactly-once")
ROW = "{:<13} {:<14} {:>9} {:>7} {:>8} {:>7} {:>7} {:>12}  {}"


@click.command(context_settings={"show_default": True})
@click.option("--client", type=click.Choice(CLIENTS), multiple=True, default=CLIENTS)
@click.option("--delivery", type=click.Choice(DELIVERIES), multiple=True, default=DELIVERIES)
@click.option(
    "--posts", default=1_000_000, type=click.IntRange(100), help="For each client and delivery."
)
@click.option("--faults", default=30, type=click.IntRange(1))
@click.option("--seed", default=1)
@click.option(
    "--commit-too-early",
    is_flag=True,
    help="Use at-least-once workers that commit before they publish. The audit should fail them.",
)
def main(client, delivery, posts, faults, seed, commit_too_early):
    """Three brokers; for each client and delivery, three workers; faults; then an audit."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    started, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="motamot-chaos-"))

    def say(message):
        click.echo(f"{time.monotonic() - started:5.0f} s  {message}", err=True)

    say(f"The workers' logs are in {folder}, and are kept if the run fails")
    kinds = list(product(client, DELIVERIES[:1] if commit_too_early else delivery))
    plan = {"posts": posts, "faults": faults, "seed": seed, "folder": folder, "say": say}
    try:
        findings = run_faults(
            kinds, **plan, saboteur="commit_too_early" if commit_too_early else None
        )
    except Unavailable as error:
        sys.exit(f"error: {error}")

    say("Done")
    click.echo(
        ROW.format(
            "client", "delivery", "posts", "bad", "routed", "lost", "twice", "out of order", ""
        )
    )
    failed = False
    for (name, promise), found in findings.items():
        breaches = found.breaches(promise)
        if found.posts + found.bad_records != posts:
            breaches["fed"] = found.posts + found.bad_records
        counts = found.posts, found.bad_records, found.routed, found.lost, found.twice
        counts += (found.out_of_order,)
        verdict = f"FAILED {breaches}" if breaches else "passed"
        click.echo(ROW.format(name, promise, *map("{:,}".format, counts), verdict))
        failed |= bool(breaches)
    if failed:
        sys.exit(1)
    shutil.rmtree(folder)


main()
