"""`motamot`, misbehaving: python -m tests.stream.saboteur FAULT[,FAULT] FOLDER ARGUMENT..."""

import sys
from contextlib import suppress
from pathlib import Path

from motamot.cli.main import main
from motamot.kafka.failures import RetriableError
from motamot.labeller import Labeller
from motamot.service.delivery import AtLeastOnce, Delivery
from motamot.service.partition_reader import PartitionReader
from tests.kafka.waiting import wait_for

HOLDING = "Holding a batch"


def _hold(folder):
    if not (folder / "release").exists():
        print(HOLDING, flush=True)
        wait_for((folder / "release").exists, "the test to release the batch", timeout=280)


def release(folder):
    (folder / "release").touch()


def hold_before_storing(folder):
    label = Labeller.label

    def held(*arguments):
        _hold(folder)
        return label(*arguments)

    Labeller.label = held


def hold_before_committing(folder):
    store = Delivery._store

    def held(*arguments):
        producer = store(*arguments)
        _hold(folder)
        return producer

    Delivery._store = held


def commit_too_early(_):
    """Commits each batch as soon as it is read, as a client's auto-commit would."""
    poll = PartitionReader.poll

    def hasty(intake):
        claim = poll(intake)
        with suppress(RetriableError):
            intake.commit(claim.marks)
        return claim

    def publish(delivery, claim, labelled):
        delivery._store(claim.batch, labelled)
        return bool(claim.marks)

    PartitionReader.poll, AtLeastOnce.publish = hasty, publish


if __name__ == "__main__":
    faults, folder = sys.argv.pop(1), Path(sys.argv.pop(1))
    for fault in faults.split(","):
        globals()[fault](folder)
    main()
