"""Every shape of record that is read with no option, each declared once.

The first shape that fits a record decides what it is. The same declarations read topics and files,
and say which parts of a large record need to be parsed at all.
"""

import base64
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

from motamot.records.names import ID, TEXT, TIME, Role
from motamot.records.outcomes import NoticeReason
from motamot.records.parsing import holds_json

Test = Callable[[Any], object]


class Derived(NamedTuple):
    """A column that is computed from those at some paths."""

    compute: Callable[..., Any]
    paths: tuple[str, ...]
    within: tuple[str, ...] = ()
    """If it reads only these of each value, skimming steps over the rest."""


# A dotted path, a usual name, or a derived value. "" is the object itself, and a path that starts
# with "^" is looked for in the containers around it too. Of several, the first that is set counts.
Selector = str | Role | Derived
Lookup = tuple[Selector, ...]


@dataclass(frozen=True, eq=False)
class PostShape:
    when: Mapping[Selector, Test]
    text: Lookup
    id: Lookup = (ID,)
    time: Lookup = (TIME,)

    @property
    def reads(self) -> Lookup:
        return *self.text, *self.id, *self.time


@dataclass(frozen=True, eq=False)
class ContainerShape:
    """An envelope around one record, or a page of several. They may be JSON within a string.

    One with no `when` is a guess: if it holds nothing of a known shape, the next shapes are tried.
    """

    when: Mapping[Selector, Test]
    inner: Selector
    id: Lookup = ()
    """For a post that has none of its own, as is `time`."""
    time: Lookup = ()

    @property
    def reads(self) -> Lookup:
        return self.inner, *self.id, *self.time


@dataclass(frozen=True, eq=False)
class NoticeShape:
    when: Mapping[Selector, Test]
    reason: NoticeReason
    reads: Lookup = ()


Shape = PostShape | ContainerShape | NoticeShape

# `isinstance`, bound so that it is no Python call. PRESENT is for a key of the object itself.
STRING, OBJECT, ARRAY, PRESENT = map(type.__instancecheck__.__get__, (str, dict, list, object))


def one_of(*values: object) -> Test:
    return values.__contains__


def starting(*prefixes: str) -> Test:
    return lambda value: isinstance(value, str) and value.startswith(prefixes)


def derived(compute: Callable[..., Any], *paths: str) -> Derived:
    return Derived(partial(map, compute), paths)


def paths_of(selectors: Iterable[Selector]) -> Iterator[str]:
    """A usual name could be anywhere in the object, so its path is the object's own."""
    for selector in selectors:
        if not isinstance(selector, Derived):
            yield "" if isinstance(selector, Role) else selector
        elif selector.within:
            yield from map(".".join, product(selector.paths, selector.within))
        else:
            yield from selector.paths


def _dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _lines(*parts: object) -> str:
    return "\n".join(part for part in parts if part and isinstance(part, str))


# Servers send sanitised HTML, in which a literal `<` or `>` is always an entity. Entities stay:
# the text pipeline decodes them, once.
_BREAK = re.compile(r"<(?:br|/p|/li|/blockquote|/pre|/h[1-6])\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"<[^<>]*>")


def _untagged(html: object) -> object:
    return _TAG.sub("", _BREAK.sub("\n", html)).strip() if isinstance(html, str) else html


def _status_text(warning: object, html: object) -> object:
    return _lines(warning, _untagged(html)) if isinstance(html, str) else html


def _reposted_texts(references: list[Any], tweets: list[Any], posts: list[Any]) -> list[object]:
    """For X v2, the text of each original that came along: in `includes`, or flattened by twarc."""
    by_id: dict[int, dict[str, Any]] = {}
    texts: list[object] = [None] * len(references)
    reposts = [
        (row, reference)
        for row, some in enumerate(references)
        if type(some) is list
        for reference in some
        if type(reference) is dict and reference.get("type") in ("retweeted", "reposted")
    ]
    for row, reference in reposts:
        included = _list(tweets[row] or posts[row])
        # The members of a page share one list.
        if included and id(included) not in by_id:
            by_id[id(included)] = {str(x.get("id")): x for x in map(_dict, included)}
        post = by_id.get(id(included), {}).get(str(reference.get("id")), reference)
        long = _dict(post.get("note_tweet") or post.get("note_post"))
        texts[row] = long.get("text") or post.get("text")
    return texts


def _is_new_post(event: object) -> bool:
    return isinstance(event, str) and event.startswith("post.") and event != "post.delete"


def _with_replies(name: str, post: dict[str, Any]) -> list[Any]:
    return [{key: value for key, value in post.items() if key != name}, post[name]]


def _from_base64(data: object) -> str | None:
    try:
        return base64.b64decode(data).decode()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None


_PAGES = ("data", "statuses", "results", "tweets", "posts", "feed", "items", "children")
_PAGING = re.compile(r"meta|pag|cursor|token|next|prev|etag|kind|status|summary|after|before|hash")


def _is_empty_page(record: dict[str, Any]) -> bool:
    """Nothing else in it could be a post under a name that we do not know."""
    others = [name for name, value in record.items() if value and type(value) not in (int, bool)]
    return (
        any(record.get(name) == [] for name in (*_PAGES, "comments"))
        and "id" not in record
        and all(map(_PAGING.search, map(str.lower, others)))
    )


_RETWEETED_TEXT = [
    f"retweeted_status.{it}" for it in ("extended_tweet.full_text", "full_text", "text")
]
X_LONG_TEXT: Lookup = (
    *_RETWEETED_TEXT,
    *(
        Derived(
            _reposted_texts,
            (name, "^includes.tweets", "^includes.posts"),
            ("type", "id", "text", "note_tweet.text", "note_post.text"),
        )
        for name in ("referenced_tweets", "referenced_posts")
    ),
    *("note_tweet.text", "note_post.text", "extended_tweet.full_text"),
)
# Twitter's notices have one key. A user's own record with a `limit` is no notice.
_TWITTER_NOTICES: dict[NoticeReason, str] = {
    "delete": "delete scrub_geo",
    "limit": "limit",
    "warning": "warning disconnect errors",
    "direct_message": "direct_message dmConversation",
    "withheld": "status_withheld user_withheld withheld drop",
    "other_event": "undrop tweet_edit",
    "account": "friends friends_str user_delete user_undelete user_protect user_unprotect "
    "user_suspend user_unsuspend user_profile_modification",
}
_OWN_TEXT = Role(TEXT.flag, tuple(tier - {"message"} for tier in TEXT.tiers[:-1]))
_BLUESKY_POST = "app.bsky.feed.post"
_REMOVED = ("[deleted]", "[removed]")


def _private(*kinds: Mapping[Selector, Test]) -> list[NoticeShape]:
    return [NoticeShape(when, "direct_message") for when in kinds]


_PRIVATE_ON_TWITTER = _private({"sender_screen_name": bool})
_PRIVATE_LIKE_TWEETS = _private(
    {"visibility": one_of("direct")},  # Mastodon
    {"event_type": starting("MessageCreate", "Participants", "dm.", "chat.")},  # X v2
    {"dm_conversation_id": bool},
)
_OTHER_PRIVATE = _private(
    {"eventType": starting("MessageCreate", "Participants")},  # X's TypeScript client
    {"message_create": OBJECT},
    {"direct_message_events": ARRAY},
    {"$type": starting("chat.bsky.")},
    {"created_time": STRING, "id": starting("m_")},  # Messenger
    {"was_comment": one_of(False), "dest": bool},  # Reddit
)
# These are tested whatever the options, and in tables too.
PRIVATE = _PRIVATE_ON_TWITTER + _PRIVATE_LIKE_TWEETS + _OTHER_PRIVATE


def _mastodon_status(when: Mapping[Selector, Test]) -> PostShape:
    """A boost has the boosted text and its own id. A content warning is the text's first line."""
    text = (derived(_status_text, f"{at}spoiler_text", f"{at}content") for at in ("reblog.", ""))
    return PostShape(when, (*text, "text"), ("uri", "id"), ("created_at",))


def _bluesky_commit(at: str) -> list[Shape]:
    collection = f"{at}collection"
    event: dict[Selector, Test] = {"did": STRING, f"{at}rkey": STRING}
    return [
        NoticeShape(event | {f"{at}operation": one_of("delete")}, "delete"),
        PostShape(
            event | {collection: one_of(_BLUESKY_POST)},
            text=(f"{at}record.text",),
            id=(derived("at://{}/{}/{}".format, "did", collection, f"{at}rkey"),),
            time=(f"{at}record.createdAt",),
        ),
        NoticeShape(event | {collection: one_of("app.bsky.feed.like")}, "like"),
        NoticeShape(event | {collection: one_of("app.bsky.feed.repost")}, "repost"),
        NoticeShape(event | {collection: STRING}, "other_event"),
    ]


SHAPES: list[Shape] = [
    # Tweets come early, since skimming a shape must look for the keys of all that come before it.
    *_PRIVATE_ON_TWITTER,
    *(
        PostShape(
            {"id_str": bool, "created_at": PRESENT, name: STRING},
            text=(
                *_RETWEETED_TEXT,
                "note_tweet.text",
                "extended_tweet.full_text",
                "full_text",
                "text",
            ),
            id=("id_str",),
            time=("created_at",),
        )
        for name in ("text", "full_text")
    ),
    *_PRIVATE_LIKE_TWEETS,
    _mastodon_status({"spoiler_text": STRING}),
    *(
        PostShape(
            {"id": PRESENT, "created_at": PRESENT, name: STRING},
            text=(*X_LONG_TEXT, "full_text", "text"),
            id=("id_str", "id"),
            time=("created_at",),
        )
        for name in ("text", "full_text")
    ),
    *_OTHER_PRIVATE,
    # A post of Facebook, Instagram or Reddit that brings its replies.
    *(
        ContainerShape({f"{name}.data": bool}, derived(partial(_with_replies, name), ""))
        for name in ("comments", "replies")
    ),
    # Anything else with `text`.
    *(PostShape({name: STRING}, (*X_LONG_TEXT, TEXT, "text")) for name in ("text", "full_text")),
    *(
        _mastodon_status({"uri": PRESENT, "content": PRESENT, name: OBJECT})
        for name in ("account", "reblog")
    ),
    # X's Activity API.
    NoticeShape({"event_type": one_of("post.delete"), "payload": OBJECT}, "delete"),
    ContainerShape({"event_type": _is_new_post, "payload": OBJECT}, "payload"),
    NoticeShape({"event_type": starting("like."), "payload": OBJECT}, "like"),
    NoticeShape({"event_type": starting("profile."), "payload": OBJECT}, "account"),
    NoticeShape({"event_type": STRING, "event_uuid": PRESENT, "filter": OBJECT}, "other_event"),
    # Bluesky: Jetstream's flat commits and its older nested ones, and a post of a feed.
    *_bluesky_commit(""),
    *_bluesky_commit("commit."),
    NoticeShape({"did": STRING, "identity": OBJECT}, "account"),
    NoticeShape({"did": STRING, "account": OBJECT}, "account"),
    NoticeShape({"did": STRING, "kind": one_of("identity", "account", "sync")}, "account"),
    NoticeShape({"$type": starting("network.bsky.jetstream.")}, "other_event"),
    NoticeShape({"$type": one_of("error"), "error": STRING}, "warning"),
    PostShape(
        {"uri": STRING, "record.text": STRING}, ("record.text",), ("uri",), ("record.createdAt",)
    ),
    # Mastodon's stream.
    ContainerShape({"event": one_of("update", "status.update"), "payload": STRING}, "payload"),
    NoticeShape({"event": one_of("delete"), "payload": STRING}, "delete"),
    NoticeShape({"event": STRING, "stream": ARRAY}, "other_event"),
    # Facebook and Instagram, where a photo or a sticker has no text.
    PostShape({"id": PRESENT, "created_time": PRESENT, "story": PRESENT}, ("message",)),
    PostShape({"id": PRESENT, "created_time": PRESENT, "from": OBJECT}, ("message", TEXT)),
    PostShape({"id": PRESENT, "timestamp": PRESENT, "media_type": STRING}, (TEXT,)),
    # YouTube.
    ContainerShape(
        {"snippet.topLevelComment": OBJECT},
        derived(
            lambda comment, replies: [comment, *_list(replies)],
            *("snippet.topLevelComment", "replies.comments"),
        ),
    ),
    PostShape(
        {"snippet": lambda snippet: {"textOriginal", "textDisplay"} & _dict(snippet).keys()},
        text=("snippet.textOriginal", derived(_untagged, "snippet.textDisplay")),
        id=("id",),
        time=("snippet.publishedAt",),
    ),
    # Reddit. A comment is otherwise a flat record.
    NoticeShape({"created_utc": PRESENT, "body": one_of(*_REMOVED)}, "delete"),
    NoticeShape({"kind": one_of("more"), "data.children": ARRAY}, "other_event"),
    PostShape(
        {"title": STRING, "selftext": PRESENT},
        (
            derived(
                lambda title, body: _lines(title, body not in _REMOVED and body),
                "title",
                "selftext",
            ),
        ),
    ),
    # Debezium and CloudEvents.
    NoticeShape({"op": one_of("d", "t"), "source": OBJECT}, "delete"),
    NoticeShape({"op": one_of("m"), "source": OBJECT}, "other_event"),
    ContainerShape({"op": STRING, "after": bool}, "after"),
    ContainerShape(
        {"specversion": STRING, "data_base64": STRING},
        derived(_from_base64, "data_base64"),
        id=("id",),
        time=("time",),
    ),
    PostShape({"specversion": STRING, "datacontenttype": starting("text/plain")}, ("data",)),
    ContainerShape({"specversion": STRING}, "data", id=("id",), time=("time",)),
    # The envelopes of X v2, Kafka Connect and Jetstream, and JSON as the text of a log or a queue.
    ContainerShape({"data.text": STRING}, "data"),
    ContainerShape({"schema.type": one_of("struct"), "payload": OBJECT}, "payload"),
    ContainerShape({"$type": one_of("message")}, "payload"),
    ContainerShape({TEXT: holds_json}, TEXT),
    # A flat record. Beside a page, `message` is an API's remark, and `comments` are no text.
    PostShape({_OWN_TEXT: STRING}, (_OWN_TEXT,)),
    *(ContainerShape({}, name) for name in (*_PAGES, "payload", "tweet", "post", "status")),
    PostShape({TEXT: STRING}, (TEXT,)),
    ContainerShape({}, "comments"),
    PostShape({Role(TEXT.flag, TEXT.tiers[:-1]): one_of(None)}, ()),
    NoticeShape({"schema": PRESENT, "payload": one_of(None)}, "tombstone"),
    # Twitter's notices.
    NoticeShape({"id": PRESENT, "action": one_of("delete")}, "delete"),
    NoticeShape({"event": one_of("favorite"), "source": OBJECT, "target": OBJECT}, "like"),
    NoticeShape({"event": STRING, "source": OBJECT, "target": OBJECT}, "other_event"),
    NoticeShape({"meta.result_count": one_of(0)}, "empty_page"),
    *(
        NoticeShape(
            {name: lambda body: OBJECT(body) or ARRAY(body), "": lambda it: len(it) == 1}, reason
        )
        for reason, names in _TWITTER_NOTICES.items()
        for name in names.split()
    ),
    NoticeShape({"": _is_empty_page}, "empty_page"),
]
