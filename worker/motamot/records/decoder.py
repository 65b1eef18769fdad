"""Records' bytes to posts.

Each record is parsed alone, so that none can change how another is read. Most hold one tweet, and
are skimmed into a typed struct by a loop that runs in C. The rest are then read one by one.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import msgspec

from motamot.records.batch import Checked, Draft, Posts, settle
from motamot.records.limits import MAX_RECORD_BYTES
from motamot.records.outcomes import BadRecord, NoticeReason
from motamot.records.parsing import UNREADABLE, parse_json, parse_text, too_deep, too_large
from motamot.records.paths import FieldPath, Keeper
from motamot.records.post import Post, checked_text, exact_id
from motamot.records.settings import PostSettings
from motamot.records.shapes import find, is_page
from motamot.records.times import iso_time
from motamot.records.tweets import Message, whole_text

T = TypeVar("T")
Place = Callable[[int], str]
Headers = Sequence[tuple[str, bytes | None]]

_skim = msgspec.json.Decoder(Message).decode
_UNREAD = Message()


class Decoder:
    def __init__(self, settings: PostSettings, *, with_fields: bool = False) -> None:
        self._plain = settings.input_format == "text"
        self._text_path = FieldPath(settings.text_field) if settings.text_field else None
        self._id_path = None if settings.id_field is None else FieldPath(settings.id_field)
        self._keeper = Keeper(settings.keep) if settings.keep else None
        self._with_fields = with_fields
        self._unseen: list[str] = []

    def warnings(self) -> list[str]:
        unseen, self._unseen = self._unseen, []
        return unseen

    def decode(
        self,
        values: Sequence[bytes | None],
        place: Place,
        headers: Sequence[Headers | None] | None = None,
    ) -> Posts:
        if self._plain:
            draft = _draft_texts(values, place)
        elif self._text_path or self._id_path or self._with_fields:
            draft = Draft.blank(len(values))
        else:
            draft = self._draft_tweets(values, place)
        return settle(draft, lambda index: self._read(values[index], index, place))

    def _draft_tweets(self, values: Sequence[bytes | None], place: Place) -> Draft:
        messages = _each(_skim, values, _UNREAD)
        tweets = [m.data if m.data and m.text is m.full_text is None else m for m in messages]
        texts = [
            whole_text(t, m.includes.by_id() if m.includes and t.referenced_tweets else None)
            if t.retweeted_status
            or t.extended_tweet
            or t.full_text
            or t.referenced_tweets
            or t.note_tweet
            else t.text
            for t, m in zip(tweets, messages, strict=True)
        ]
        ids: list[Any] = [t.id_str or t.id for t in tweets]
        if set(map(type, ids)) != {str}:
            ids = [
                str(id_) if id_ is not None else text and place(index)
                for index, (id_, text) in enumerate(zip(ids, texts, strict=True))
            ]
        sources: list[msgspec.Raw | None] = [None] * len(values)
        if self._keeper:
            for index, value in enumerate(values):
                if value and texts[index]:
                    enveloped = tweets[index] is not messages[index]
                    try:
                        sources[index] = self._keeper.from_message(value, enveloped=enveloped)
                    except (BadRecord, *UNREADABLE):
                        texts[index] = None
        return Draft(ids, texts, [t.created_at for t in tweets], sources, [None] * len(values))

    def _read(self, value: bytes | None, index: int, place: Place) -> list[Checked] | NoticeReason:
        if value is None:
            return "tombstone"
        if len(value) > MAX_RECORD_BYTES:
            raise too_large()
        if not value or value.isspace():
            return "keep_alive"
        if self._plain:
            return [Checked(place(index), checked_text(parse_text(value)), None)]
        record = parse_json(value)
        posts: list[Checked] = []
        notices: list[NoticeReason] = []
        try:
            for found in find(record, self._text_path):
                if isinstance(found, str):
                    notices.append(found)
                    continue
                id_ = self._id(found)
                if id_ is None:
                    member = f":{len(posts) + len(notices)}" if is_page(record) else ""
                    id_ = place(index) + member
                posts.append(self._checked(found, id_))
        except RecursionError:
            raise too_deep() from None
        except BadRecord as error:
            if not (record and is_page(record)):
                raise
            detail = f"member {len(posts) + len(notices)} of the page: {error.detail}"
            raise BadRecord(error.reason, detail) from None
        return posts or notices[0]

    def _id(self, post: Post) -> str | None:
        if self._id_path is None:
            return exact_id(post.id)
        return exact_id(self._id_path.get(post.fields, self._id_path.get(post.envelope or {})))

    def _checked(self, post: Post, id_: str) -> Checked:
        return Checked(
            id_,
            checked_text(post.text),
            post.time if isinstance(post.time, str) else iso_time(post.time),
            self._keeper.copy(post.fields, post.envelope) if self._keeper else None,
            post.fields if self._with_fields else None,
        )


def _draft_texts(values: Sequence[bytes | None], place: Place) -> Draft:
    texts = _each(bytes.decode, values, "")
    # A blank record is a keep-alive, and a byte-order mark is no part of a post.
    texts = ["" if text.isspace() or text.startswith("\ufeff") else text for text in texts]
    return Draft.blank(len(values))._replace(ids=list(map(place, range(len(values)))), texts=texts)


def _each(read: Callable[[Any], T], values: Sequence[Any], unread: T) -> list[T]:
    """`read` of each value, or `unread` where that fails."""
    try:
        fit = max(map(len, values), default=0) <= MAX_RECORD_BYTES
    except TypeError:
        fit = False
    if not fit:
        values = [value if value and len(value) <= MAX_RECORD_BYTES else b"" for value in values]
    results: list[T] = []
    remaining = map(read, values)
    while True:
        try:
            # What `extend` took before an error stays, and `map` goes on after the culprit.
            results.extend(remaining)
            return results
        except UNREADABLE:
            results.append(unread)


def kept_text(source: object) -> str | None:
    """The post's whole text, if it is among the fields of a result's `source`."""
    texts = _DEFAULT.decode([msgspec.json.encode(source)], str).texts if source else None
    return texts[0] if texts and texts[0] else None


_DEFAULT = Decoder(PostSettings())
