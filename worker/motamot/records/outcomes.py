"""What a record can be other than a post, and the limits that it must keep.

Both sets of reasons are closed: metrics count them.
"""

from typing import Literal, NamedTuple, get_args

from motamot.errors import MotamotError

MAX_RECORD_BYTES = 16 * 1024 * 1024
MAX_PAGE_MEMBERS = 100_000
MAX_ID_CHARACTERS = 512
# Keeps every result under a broker's default limit.
MAX_SOURCE_BYTES = 256 * 1024

NoticeReason = Literal[
    "account",
    "delete",
    "direct_message",
    "empty_page",
    "keep_alive",
    "like",
    "limit",
    "other_event",
    "repost",
    "tombstone",
    "warning",
    "withheld",
]
RejectReason = Literal[
    "bad_id",
    "bad_row",
    "bad_text",
    "invalid_json",
    "invalid_utf8",
    "schema_mismatch",
    "text_too_long",
    "too_deep",
    "too_large",
    "unknown_schema",
    "unknown_shape",
    "unsupported_format",
]
NOTICE_REASONS: tuple[NoticeReason, ...] = get_args(NoticeReason)
REJECT_REASONS: tuple[RejectReason, ...] = get_args(RejectReason)


class Notice(NamedTuple):
    """A record that is in order but holds no post."""

    index: int  # type: ignore[assignment]
    reason: NoticeReason


class Reject(NamedTuple):
    """A record that cannot be read. `detail` is one line, and quotes nothing of the record."""

    index: int  # type: ignore[assignment]
    reason: RejectReason
    detail: str


class BadRecord(Exception):
    """Raised or returned for one record, and turned into its `Reject`."""

    def __init__(self, reason: RejectReason, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail


TOO_LARGE = BadRecord("too_large", f"the record is over {MAX_RECORD_BYTES >> 20} MiB")
TOO_DEEP = BadRecord("too_deep", "the record is nested too deeply to read")


class RegistryUnavailable(MotamotError):
    """The schema registry did not answer. No record is at fault: try the same batch again."""
