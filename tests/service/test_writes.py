import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motamot.kafka.batch import BATCH_BYTES, FRAMING_BYTES, RawRecord, header_sizes
from motamot.service.writes import Write, without_encoding

ENCODING = [
    *("__TypeId__", "__ContentTypeId__", "__KeyTypeId__", "ce_type", "ce_specversion", "ce-id"),
    *("content-type", "Content-Type", "contentType", "content-encoding", "__value_schema_id"),
    *("apicurio.value.globalId", "value.schema.version.id", "schemaId"),
]
OTHERS = [
    "traceparent",
    "ce_traceparent",
    "b3",
    "X-B3-TraceId",
    "tenant",
    "__key_schema_id",
    "cell",
]


@pytest.mark.parametrize("name", ENCODING)
def test_a_header_that_describes_the_input_is_not_carried(name):
    kept = [(other, b"1") for other in OTHERS]
    assert without_encoding([[(name, b"1"), *kept], None]) == [kept, None]


headers = st.lists(st.tuples(st.text(max_size=5), st.none() | st.binary(max_size=9)), max_size=3)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | headers))
def test_the_size_of_each_records_headers_is_never_too_low(column):
    for size, pairs in zip(header_sizes(column), column, strict=True):
        exact = RawRecord(None, None, pairs or []).size() - FRAMING_BYTES
        assert exact <= size <= 4 * exact


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, BATCH_BYTES), min_size=1))
def test_a_write_is_split_in_order_into_bounded_parts(sizes):
    numbers = list(range(len(sizes)))
    parts = list(Write("topic", numbers, numbers, None, np.array(sizes)).split())
    assert [value for part in parts for value in part.values] == numbers
    assert all(0 < part.sizes.sum() <= 2 * BATCH_BYTES for part in parts)
