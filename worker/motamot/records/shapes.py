"""Finds the posts and notices in a parsed record, whatever its shape."""

from collections.abc import Iterator
from typing import Any

import msgspec

from motamot.records.mastodon import read_status
from motamot.records.outcomes import BadRecord, NoticeReason
from motamot.records.parsing import parse_json
from motamot.records.paths import FieldPath
from motamot.records.post import Fields, Post, kind_of
from motamot.records.tweets import Includes, Reference, Wording, whole_text

Found = Post | NoticeReason

_PAGES = ("data", "statuses", "results", "tweets", "posts", "feed")
_TWITTER_NOTICES: dict[str, NoticeReason] = {
    "delete": "delete",
    "scrub_geo": "delete",
    "limit": "limit",
    "warning": "warning",
    "disconnect": "warning",
    "errors": "warning",
    "direct_message": "direct_message",
    "friends": "account",
    "friends_str": "account",
    **dict.fromkeys(("status_withheld", "user_withheld", "withheld", "drop"), "withheld"),
    **dict.fromkeys(("undrop", "tweet_edit"), "other_event"),
    **dict.fromkeys(("user_delete", "user_undelete", "user_protect", "user_unprotect"), "account"),
    **dict.fromkeys(("user_suspend", "user_unsuspend", "user_profile_modification"), "account"),
}
_BLUESKY_NOTICES: dict[str, NoticeReason] = {
    "app.bsky.feed.like": "like",
    "app.bsky.feed.repost": "repost",
}


def is_page(record: object) -> bool:
    """Whether its posts are told apart by an index, when they have no ids."""
    return isinstance(record, list) or (
        isinstance(record, dict)
        and "text" not in record
        and any(isinstance(record.get(name), list) for name in _PAGES)
    )


def find(record: object, text_path: FieldPath | None = None) -> Iterator[Found]:
    """Yields at least once, or raises BadRecord."""
    if isinstance(record, list) and record:
        for member in record:
            yield from find(member, text_path)
    elif not isinstance(record, dict):
        kind = "an empty array" if record == [] else kind_of(record)
        raise BadRecord("unknown_shape", f"the JSON is {kind}, where a post is an object")
    elif text_path is None:
        yield from _find_known(record)
    elif text_path.is_in(record):
        yield Post(_own_id(record), text_path.get(record), record.get("created_at"), record)
    elif members := _members(record):
        yield from find(members, text_path)
    elif notice := _notice(record):
        yield notice
    else:
        raise BadRecord("unknown_shape", f"no field '{text_path}'. Check --text-field")


def _find_known(record: Fields) -> Iterator[Found]:
    match record:
        case {"uri": _, "content": _, "spoiler_text": str()}:
            yield read_status(record)
        case _ if _has_text(record):
            yield _tweet(record, _included(record))
        case {"data": dict(tweet)} if _has_text(tweet):
            yield _tweet(tweet, _included(record))._replace(envelope=record)
        case {
            "did": str(did),
            "commit": {"collection": "app.bsky.feed.post", "rkey": str(key), "record": dict(post)},
        }:
            address = f"at://{did}/app.bsky.feed.post/{key}"
            yield Post(address, post.get("text"), post.get("createdAt"), record)
        case {"uri": str(address), "record": {"text": _} as post} | {
            "post": {"uri": str(address), "record": {"text": _} as post}
        }:
            yield Post(address, post["text"], post.get("createdAt"), record)
        case {"uri": str(), "content": _} if "account" in record or "reblog" in record:
            yield read_status(record)
        case {"event": "update" | "status.update", "payload": str(status)}:
            yield from find(parse_json(status.encode()))
        case _ if members := _members(record):
            included = _included(record)
            for member in members:
                if isinstance(member, dict) and included and _has_text(member):
                    yield _tweet(member, included)._replace(envelope=record)
                else:
                    yield from find(member)
        case _ if notice := _notice(record):
            yield notice
        case {"text": text}:
            yield Post(None, text, None, record)
        case _:
            raise BadRecord(
                "unknown_shape",
                "no post of a known shape. Name its fields with --text-field and --id-field, "
                "or pass --input-format text",
            )


def _notice(record: Fields) -> NoticeReason | None:
    match record:
        case {"did": str(), "commit": {"operation": "delete"}}:
            return "delete"
        case {"did": str(), "commit": {"collection": str(collection), "record": dict()}}:
            if collection != "app.bsky.feed.post":
                return _BLUESKY_NOTICES.get(collection, "other_event")
        case {"did": str(), "kind": "identity" | "account"}:
            return "account"
        case {"id": _, "action": "delete"} | {"event": "delete", "payload": str()}:
            return "delete"
        case {"event": "favorite", "source": dict(), "target": dict()}:
            return "like"
        case {"event": str(), "source": dict(), "target": dict()}:
            return "other_event"
        case {"event": str(event), "stream": list()} if not event.endswith("update"):
            return "other_event"
        case {"meta": {"result_count": 0}}:
            return "empty_page"
        case {"data": dict(inner)} if len(inner) == 1:
            return _notice(inner)
        case _ if any(record.get(name) == [] for name in _PAGES) and "id" not in record:
            return "empty_page"
        # Twitter's notices have one key. A user's own record with a `limit` is no notice.
        case _ if len(record) == 1:
            ((name, body),) = record.items()
            if isinstance(body, dict | list):
                return _TWITTER_NOTICES.get(name)
    return None


def _members(record: Fields) -> list[Any]:
    pages = (record.get(name) for name in _PAGES)
    return next((page for page in pages if page and isinstance(page, list)), [])


def _has_text(record: Fields) -> bool:
    return record.get("text") is not None or record.get("full_text") is not None


def _own_id(record: Fields) -> object:
    # JavaScript rounds a 64-bit `id` on its way through; `id_str` survives.
    return record.get("id_str") or record.get("id")


def _included(message: Fields) -> dict[str, Reference]:
    try:
        return msgspec.convert(message.get("includes", {}), Includes).by_id()
    except msgspec.ValidationError:
        return {}


def _tweet(tweet: Fields, included: dict[str, Reference]) -> Post:
    try:
        text: object = whole_text(msgspec.convert(tweet, Wording), included)
    except msgspec.ValidationError:
        # Not Twitter's after all: someone's own object, which gives these names another meaning.
        text = tweet.get("text", tweet.get("full_text"))
    return Post(_own_id(tweet), text, tweet.get("created_at"), tweet)
