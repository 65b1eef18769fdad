"""Replicas that come, go, dawdle and are stopped."""

import signal

import pytest

from tests.kafka.topics import Record
from tests.service.saboteur import HOLDING, release
from tests.service.workers import posts, spread

LAG = "motamot_partition_lag_records"


def shared_by(workers, partitions):
    shares = [worker.owned() for worker in workers]
    return all(shares) and sorted(p for share in shares for p in share) == list(range(partitions))


def lag_reported_by(worker):
    return {int(sample.labels["partition"]): sample.value for sample in worker.samples(LAG)}


def test_members_come_and_go_in_mid_batch_and_no_partition_is_left_stuck(line, delivery):
    line.create(6)
    line.send(spread(range(60), 6))
    first = line.start("--delivery", delivery, fault="hold_before_committing")
    first.logged(HOLDING)
    second = line.start("--delivery", delivery)
    second.until(lambda: len(line.topics.members(line.group)) == 2, "it to ask to join")
    release(line.folder)
    first.until(lambda: shared_by([first, second], 6), "the partitions to be shared")
    line.send(spread(range(60, 120), 6))
    first.until(line.caught_up, "both to catch up")

    for worker in (first, second):
        own = dict.fromkeys(worker.owned(), 0)
        worker.until(lambda w=worker, own=own: lag_reported_by(w) == own, "only its own lag")
    # Cooperative: it never had to give up what it went on to keep.
    assert "Owning partitions []" not in first.log

    first.stop()
    line.send(spread(range(120, 180), 6))
    second.until(line.caught_up, "the other to take over")
    assert line.ids() == list(range(180))


def test_a_group_changes_from_one_client_to_the_other_a_replica_at_a_time(line, delivery):
    line.create(4)
    (other,) = {"kafka-python", "librdkafka"} - {line.client}
    workers, sent = [line.start("--delivery", delivery) for _ in range(2)], 0

    def carry_on():
        nonlocal sent
        line.send(spread(range(sent, sent := sent + 40), 4))
        workers[0].until(lambda: shared_by(workers, 4), "the partitions to be shared")
        workers[0].until(line.caught_up, "them to catch up")

    carry_on()
    for _ in range(2):
        workers.append(line.start("--delivery", delivery, "--client", other))
        carry_on()
        workers.pop(0).stop()
    carry_on()
    assert line.ids() == list(range(sent))


def test_a_batch_that_outlasts_the_poll_interval_does_not_kill_the_worker(line, delivery):
    line.create()
    line.send(posts(range(10)))
    interval = "max.poll.interval.ms" if line.client == "librdkafka" else "max_poll_interval_ms"
    flags = ["--session-timeout", "3", "--consumer-config", f"{interval}=3000"]
    worker = line.start("--delivery", delivery, *flags, fault="hold_before_storing")
    worker.logged(HOLDING)
    worker.until(lambda: line.topics.members(line.group) == [], "the group to drop it")
    release(line.folder)
    line.send(posts(range(10, 20)))
    worker.until(line.caught_up, "it to rejoin")

    ids = line.ids()
    assert (ids if delivery == "exactly-once" else sorted(set(ids))) == list(range(20))
    assert worker.total("motamot_commit_failures_total") >= 1


def test_a_worker_thawed_after_its_partition_moved_cannot_commit_a_second_copy(line):
    line.create()
    line.send(posts(range(10)))
    flags = ["--delivery", "exactly-once", "--session-timeout", "3"]
    frozen = line.start(*flags, fault="hold_before_committing")
    frozen.logged(HOLDING)
    frozen.process.send_signal(signal.SIGSTOP)
    line.drain(*flags)
    release(line.folder)
    frozen.process.send_signal(signal.SIGCONT)
    line.send(posts(range(10, 20)))
    frozen.until(line.caught_up, "it to rejoin")
    assert line.ids() == list(range(20))


def test_a_static_member_killed_in_a_transaction_returns_without_a_rebalance(line):
    line.create(2)
    flags = ["--delivery", "exactly-once", "--session-timeout", "200", "--group-instance-id"]
    steady = line.start(*flags, "a")
    killed = line.start(*flags, "b", fault="hold_before_committing")
    steady.until(lambda: shared_by([steady, killed], 2), "the partitions to be shared")
    rebalances = steady.total("motamot_rebalances_total")
    line.send(spread(range(10), 2))
    killed.logged(HOLDING)
    killed.kill()

    successor = line.start(*flags, "b")
    successor.until(line.caught_up, "it to take its old place")
    assert line.ids() == list(range(10))
    assert successor.owned() == killed.owned()
    assert steady.total("motamot_rebalances_total") == rebalances


def test_of_two_replicas_with_one_static_name_the_older_exits(line):
    line.create()
    older = line.start("--group-instance-id", "same")
    older.until(older.owned, "a partition")
    line.start("--group-instance-id", "same")
    assert "--group-instance-id" in older.fails()


def test_a_replica_with_no_partition_stays_ready_and_outlives_the_deadline(line):
    line.create()
    pair = [line.start("--retry-deadline", "8") for _ in range(2)]
    pair[0].until(lambda: len(line.topics.members(line.group)) == 2, "both to join")
    # A third, held in a batch of another group, is the clock: its deadline starts after theirs.
    line.send(posts([0]))
    clock = line.start("--retry-deadline", "9", "--group-id", "x", fault="hold_before_storing")
    assert "gave up after 9 s" in clock.fails()

    assert sorted(len(worker.owned()) for worker in pair) == [0, 1]
    assert {worker.status(check) for worker in pair for check in ("/healthz", "/readyz")} == {200}


def test_sigterm_in_mid_batch_finishes_the_batch_and_leaves_the_group(line, delivery):
    line.create()
    line.send(posts(range(10)))
    worker = line.start("--delivery", delivery, "--batch-size", "4", fault="hold_before_storing")
    worker.logged(HOLDING)
    worker.process.send_signal(signal.SIGTERM)
    worker.logged("Stopping on SIGTERM")
    release(line.folder)
    worker.succeeds()

    assert line.ids() == [0, 1, 2, 3]
    assert line.committed() == {0: 4}
    assert line.topics.members(line.group) == []


def test_offsets_deleted_before_they_were_read_are_counted(line):
    line.create(2)
    line.send(spread(range(4), 2))
    line.drain()
    line.send(spread(range(4, 20), 2))
    line.topics.delete_records(line.input, {0: 7, 1: 10})

    worker = line.start()
    worker.until(lambda: worker.total("motamot_skipped_offsets_total") == 5 + 8, "the count")
    assert "Skipped 5 offsets of partition 0" in worker.log
    assert line.ids() == [0, 1, 2, 3, 14, 16, 18]
    assert line.caught_up()


@pytest.mark.parametrize("client", ["kafka-python"])
def test_a_connection_that_is_lost_while_joining_is_made_again(line):
    line.create()
    line.send([Record('{"id":"1","text":"good"}')])
    line.drain(fault="lose_the_broker_while_joining")
    assert line.ids() == [1]
