from hypothesis import given, settings
from hypothesis import strategies as st
from kafka.partitioner.default import murmur2

from motamot.kafka.partitioning import partitions_of


@settings(derandomize=True, deadline=None)
@given(st.lists(st.binary(max_size=40), min_size=1), st.integers(1, 1000))
def test_a_batch_of_keys_is_partitioned_as_the_client_would_each(keys, count):
    assert partitions_of(keys, count) == [(murmur2(key) & 0x7FFFFFFF) % count for key in keys]
