"""The parts that need Kafka. Costs are CPU microseconds a post, in a list by pass."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import count, islice

from benchmarks.bench import Bench
from benchmarks.contender import PARTITIONS, Command, Contender, peer, worker
from benchmarks.workloads import UNSEEN, Records, made_up_word, small, with_mentions, write_subjects
from motamot.records.encoders import AvroPostEncoder
from motamot.records.registry import Registry
from motamot.records.settings import RegistrySettings
from motamot.service.settings import BATCH_SIZES
from tests.records.registry import registry_jar, running_registry

_SMALL, _FULL, _SLOW = 100_000, 10_000, 160
# Posts a second, and for how many seconds in each pass.
_RATES = {5_000: 1.5, 10: 3}
_IDLE_SECONDS = 10
_WAVES = 20
_SLOW_BYTES_A_SECOND, _SLOW_SECONDS = 100_000, 10


@contextmanager
def _started(
    bench: Bench, command: Command, warm_up: Records, inputs: int = 1
) -> Iterator[Contender]:
    with closing(Contender(bench.topics, command, inputs)) as contender:
        contender.work_off(warm_up)
        yield contender


def _in_turns(
    bench: Bench,
    commands: dict[str, Command],
    warm_up: Records,
    backlogs: list[tuple[str, Records]],
) -> dict:
    """All work off one backlog before any gets the next, so that a slow minute slows them all."""
    results: dict = {name: defaultdict(list) for name in commands}
    with ExitStack() as stack:
        contenders = {
            name: stack.enter_context(_started(bench, command, warm_up))
            for name, command in commands.items()
        }
        for workload, records in backlogs:
            for name, contender in contenders.items():
                results[name][workload].append(contender.work_off(records))
                results[name]["megabytes"] = contender.process.megabytes("VmHWM")
    return results


def _warm_up(bench: Bench) -> Records:
    return small(bench.posts.unseen(bench.scaled(10_000)))


def throughput(bench: Bench) -> dict:
    commands = {
        "default": worker(),
        "subwords": peer("librdkafka_loop", bench.fasttext("subwords")),
        "quix": peer("quix", bench.fasttext("subwords"), python=bench.quix_python),
        "words": peer("librdkafka_loop", bench.fasttext("words")),
        "copy": peer("librdkafka_loop"),
        "kafka-python": worker("--client", "kafka-python"),
        "kafka-python copy": peer("kafka_python_loop"),
    }
    backlogs = [
        (f"{language}-{kind}", make(bench.posts.unseen(bench.scaled(posts), [language])))
        for kind, make, posts in (("small", small, _SMALL), ("full", bench.posts.payloads, _FULL))
        for language in UNSEEN
    ]
    return _in_turns(bench, commands, _warm_up(bench), backlogs * bench.passes)


def accurate(bench: Bench) -> dict:
    """Each pass has other posts, since the cost depends on how many the CNN is unsure of."""
    commands = {
        "accurate": worker("--model", bench.accurate),
        "base": peer("librdkafka_loop", "FacebookAI/xlm-roberta-base"),
        "large": peer("librdkafka_loop", "FacebookAI/xlm-roberta-large"),
    }
    posts = bench.scaled(_SLOW)
    records = iter(small(bench.posts.unseen(bench.passes * posts + 8)))
    backlogs = [("small", list(islice(records, posts))) for _ in range(bench.passes)]
    return _in_turns(bench, commands, list(records), backlogs)


def features(bench: Bench) -> dict:
    texts = with_mentions(bench.posts.unseen(bench.scaled(_SMALL)))
    plain, full = small(texts), bench.posts.payloads(texts[: bench.scaled(2 * _FULL)])
    results = defaultdict(list)
    with ExitStack() as stack:
        url = stack.enter_context(running_registry(registry_jar()))
        encoder = AvroPostEncoder(Registry(RegistrySettings(schema_registry=url)), "posts")
        avro = small(texts, lambda id_, text: encoder.encode(id_, text, None))
        once = "--delivery", "exactly-once"
        cases = {
            "plain": (worker(), plain),
            "equal-batches": (worker(*once, "--batch-size", BATCH_SIZES["at-least-once"]), plain),
            "exactly-once": (worker(*once), plain),
            "topics": (worker(), plain),
            "route": (
                worker("--route", f"{bench.topics.create(PARTITIONS)}:label=negative"),
                plain,
            ),
            "keep": (worker("--keep", "text"), plain),
            "subjects": (worker("--subjects", write_subjects(bench.folder)), plain),
            "avro-in": (worker("--schema-registry", url), avro),
            "avro-out": (worker("--schema-registry", url, "--output-format", "avro"), plain),
            "full": (worker(), full),
            "full-keep": (worker("--keep", "text,user.screen_name"), full),
        }
        contenders = {
            name: stack.enter_context(
                _started(bench, command, records[::10], inputs=3 if name == "topics" else 1)
            )
            for name, (command, records) in cases.items()
        }
        for _ in range(bench.passes):
            for name, (_, records) in cases.items():
                results[name].append(contenders[name].work_off(records))
    return results


def soak(bench: Bench) -> dict:
    """The idle share of a core, and then resident megabytes while each post brings a new word."""
    texts, words = bench.posts.unseen(bench.scaled(_SMALL)), map(made_up_word, count())
    megabytes = []
    with _started(bench, worker(), _warm_up(bench)) as contender:
        before = contender.process.cpu_seconds()
        time.sleep(_IDLE_SECONDS)
        idle = (contender.process.cpu_seconds() - before) / _IDLE_SECONDS
        for _ in range(_WAVES):
            contender.send(small([f"{text} {next(words)}" for text in texts]))
            contender.wait_until_committed(all_but=len(texts) // 2)
            megabytes.append(round(contender.process.megabytes()))
    return {"idle": idle, "posts": _WAVES * len(texts), "megabytes": megabytes}


def slow_output(bench: Bench) -> dict:
    """Peak megabytes while a quota on its writes holds a worker far behind a large backlog."""
    records = bench.posts.payloads(bench.posts.unseen(_FULL // 2)) * 16
    bench.cluster.throttle("slow", _SLOW_BYTES_A_SECOND)
    command = worker("--producer-config", "client.id=slow")
    with _started(bench, command, records[:100]) as contender:
        contender.send(records)
        time.sleep(_SLOW_SECONDS)
        contender.process.check_alive()
        waiting = contender.sent - contender.stored(contender.target)
        if waiting < len(records) / 2:
            raise RuntimeError("the quota did not hold the worker back")
        return {
            "waiting_megabytes": sum(len(value) for _, value in records[-waiting:]) / 1e6,
            "megabytes": contender.process.megabytes("VmHWM"),
        }


def latency(bench: Bench) -> dict:
    """Milliseconds from the broker storing a post to its storing the result, as a tally."""
    commands = {"copy": peer("librdkafka_loop"), "default": worker()}
    results: dict = {name: defaultdict(Counter) for name in commands}
    with ExitStack() as stack:
        contenders = {
            name: stack.enter_context(_started(bench, command, _warm_up(bench)))
            for name, command in commands.items()
        }
        # Until Java has compiled the broker's path for small requests, it is slow.
        for contender in contenders.values():
            _send_at(contender, 3_000, small(bench.posts.unseen(bench.scaled(40_000))))
        keys = defaultdict(list)
        for rate, seconds in list(_RATES.items()) * bench.passes:
            records = small(bench.posts.unseen(int(rate * seconds)))
            keys[str(rate)] += [key for key, _ in records]
            for contender in contenders.values():
                _send_at(contender, rate, records)
        for name, contender in contenders.items():
            stored, answered = (
                {record.key: record.timestamp for record in bench.topics.scan(topic)}
                for topic in (*contender.sources, contender.target)
            )
            for rate, sent in keys.items():
                results[name][rate].update(str(answered[key] - stored[key]) for key in sent)
    return results


def _send_at(contender: Contender, rate: int, records: Records) -> None:
    start = time.monotonic()
    for number, (key, value) in enumerate(records):
        if (early := start + number / rate - time.monotonic()) > 0:
            time.sleep(max(early, 0.002))
        contender.producer.produce(*contender.sources, value, key)
    contender.producer.flush()
    contender.sent += len(records)
    contender.wait_until_committed()
