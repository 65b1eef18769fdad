"""Small records in the shapes that the platforms send."""

import base64
import json

from motamot.records.decoder import Decoder
from motamot.records.settings import PostSettings

WHOLE = "এই ফোনটা খুব ভালো, and the whole of this text matters"
CLIPPED = "এই ফোনটা খুব ভালো, and… https://t.co/x"
BIG_ID = 1234567890123456789
DID = "did:plc:example"
ADDRESS = f"at://{DID}/app.bsky.feed.post/3k"
URI = "https://social.example/users/example/statuses/7"


def encode(record):
    return record if record is None or isinstance(record, bytes) else json.dumps(record).encode()


def decode(*records, after=None, **settings):
    """With `after`, a stream of large records like that one has taught the decoder to skim."""
    decoder, padding = Decoder(PostSettings(**settings)), b""
    if after is not None:
        padding = b" " * 1000
        decoder.decode([encode(after) + padding], str)
    values = [value and value + padding for value in map(encode, records)]
    return decoder.decode(values, lambda index: f"t:0:{index}")


def v1(**fields):
    return {
        "created_at": "Wed Apr 06 19:13:37 +0000 2011",
        "id": 1234567890123456800,
        "id_str": str(BIG_ID),
        "user": {"id": 5, "screen_name": "example", "description": "not the post"},
        **fields,
    }


def v2(**fields):
    return {"id": str(BIG_ID), "created_at": "2021-04-01T15:52:31.000Z", **fields}


def jetstream(collection="app.bsky.feed.post", operation="create", **record):
    commit = {"operation": operation, "collection": collection, "rkey": "3k"}
    if operation != "delete":
        commit["record"] = {"createdAt": "2026-07-04T14:38:06.240Z", **record}
    return {"did": DID, "time_us": 1783175888090631, "kind": "commit", "commit": commit}


def status(content, **fields):
    return {
        "id": "7",
        "uri": URI,
        "created_at": "2017-04-14T06:11:41.893Z",
        "account": {"acct": "example"},
        "content": content,
        "spoiler_text": "",
        "reblog": None,
        **fields,
    }


RETWEETED = [{"type": "retweeted", "id": "9"}]
ORIGINAL = {"tweets": [{"id": "8", "text": "another"}, {"id": "9", "text": WHOLE}]}

# Each holds WHOLE.
TWEETS = {
    "plain": {"id": BIG_ID, "text": WHOLE},
    "v1": v1(text=WHOLE),
    "v1 extended": v1(text=CLIPPED, truncated=True, extended_tweet={"full_text": WHOLE}),
    "v1 full text": v1(full_text=WHOLE),
    "v1 retweet": v1(
        text=f"RT @example: {CLIPPED}",
        retweeted_status={"id_str": "9", "text": CLIPPED, "extended_tweet": {"full_text": WHOLE}},
    ),
    "v1 quote": v1(text=WHOLE, quoted_status={"id_str": "9", "text": "someone else's"}),
    "v2 stream": {"data": v2(text=WHOLE), "matching_rules": []},
    "v2 note": {"data": v2(text=CLIPPED, note_tweet={"text": WHOLE})},
    "v2 retweet": {"data": v2(text=CLIPPED, referenced_tweets=RETWEETED), "includes": ORIGINAL},
    "v2 retweet alone": {"data": v2(text=WHOLE, referenced_tweets=RETWEETED)},
    "v2 reply": {
        "data": v2(text=WHOLE, referenced_tweets=[{"type": "replied_to", "id": "8"}]),
        "includes": ORIGINAL,
    },
    "v2 page": {"data": [v2(text=CLIPPED, referenced_tweets=RETWEETED)], "includes": ORIGINAL},
    "v2 flattened": v2(text=CLIPPED, referenced_tweets=[{**RETWEETED[0], "text": WHOLE}]),
    "v1 search": {"statuses": [v1(text=WHOLE)], "search_metadata": {}},
    "own fields": {"id": BIG_ID, "text": WHOLE, "data": 5, "extended_tweet": "no", "limit": {}},
    "own data": {"id": BIG_ID, "text": WHOLE, "data": {"id": 1, "text": "metadata"}},
    "note post": {"data": v2(text=CLIPPED, note_post={"text": WHOLE})},
    "repost of a note": {
        "data": v2(text=CLIPPED, referenced_posts=RETWEETED),
        "includes": {"posts": [{"id": "9", "text": CLIPPED, "note_post": {"text": WHOLE}}]},
    },
    "damage elsewhere": encode(v1(text=WHOLE, source="caf?")).replace(b"caf?", b"caf\xe9"),
    "byte-order mark": b"\xef\xbb\xbf" + encode({"id": BIG_ID, "text": WHOLE}),
    "NaN": {"id": BIG_ID, "text": WHOLE, "reach": float("nan")},
    "half an emoji elsewhere": v1(text=WHOLE, user={"name": "\ud83d"}),
}
TIME = "2024-05-14T09:30:00Z"
FLAT = {"id": 7, "text": WHOLE, "created_at": TIME}


def activity(kind, payload, **fields):
    event = {"event_uuid": "1", "filter": {"user_id": "5"}, "event_type": kind, "payload": payload}
    return {"data": event | fields}


def frame(kind="commit", **payload):
    name = f"network.bsky.jetstream.subscribeEvents#{kind}"
    return {"$type": "message", "payload": {"$type": name, "did": DID, "seq": 1, **payload}}


def connect(payload):
    return {"schema": {"type": "struct", "fields": [], "optional": False}, "payload": payload}


def debezium(op, after, before=None):
    return {"before": before, "after": after, "source": {"table": "posts"}, "op": op, "ts_ms": 1}


def youtube(id_="7", **snippet):
    return {"kind": "youtube#comment", "id": id_, "snippet": {"publishedAt": TIME, **snippet}}


def graph(id_="7", **fields):
    return {"id": id_, "created_time": "2024-05-14T09:30:00+0000", **fields}


def listing(*children):
    children = [{"kind": "t1", "data": child} for child in children]
    return {"kind": "Listing", "data": {"after": None, "children": children}}


REDDIT = {"id": "7", "created_utc": 1715679000.0, "subreddit": "example"}
CLOUD_EVENT = {"specversion": "1.0", "type": "post", "source": "/app", "id": "7", "time": TIME}
# Each holds WHOLE, with the id 7, at TIME.
SOURCES = {
    "X activity": activity("post.create", FLAT),
    "X activity, a repost": activity(
        "post.create", FLAT | {"text": CLIPPED, "referenced_tweets": RETWEETED}, includes=ORIGINAL
    ),
    "X archive": {
        "tweet": {"id_str": "7", "created_at": "Tue May 14 09:30:00 +0000 2024", "full_text": WHOLE}
    },
    "Facebook": {"data": [graph(message=WHOLE, post_id="3")], "paging": {}},
    "Instagram comment": {
        "data": [{"id": "7", "text": WHOLE, "timestamp": "2024-05-14T09:30:00+0000"}]
    },
    "Instagram media": {"id": "7", "caption": WHOLE, "media_type": "IMAGE", "timestamp": TIME},
    "YouTube threads": {
        "items": [
            {
                "id": "7",
                "snippet": {"topLevelComment": youtube(textOriginal=WHOLE, textDisplay="x")},
            }
        ]
    },
    "YouTube comments": {"items": [youtube(textDisplay=f"<b>{WHOLE}</b>")]},
    "yt-dlp": {
        "id": "v",
        "title": "A",
        "comments": [{"id": "7", "text": WHOLE, "timestamp": 1715679000}],
    },
    "comment downloader": {
        "cid": "7",
        "text": WHOLE,
        "time": "2 days ago",
        "time_parsed": 1715679000,
    },
    "Reddit comment": REDDIT | {"body": WHOLE},
    "Reddit submission": REDDIT | {"title": WHOLE, "selftext": "[removed]"},
    "Reddit listing": listing(REDDIT | {"body": WHOLE, "replies": ""}),
    "Connect": connect({"Id": 7, "Text": WHOLE, "CreatedAt": 1715679000000}),
    "Connect string": {"schema": {"type": "string"}, "payload": json.dumps(FLAT)},
    "Debezium": debezium("u", FLAT, before=FLAT | {"text": "earlier"}),
    "Debezium in Connect": connect(debezium("c", FLAT | {"created_at": 1715679000000000})),
    "Debezium of MongoDB": debezium(
        "r", json.dumps({"_id": {"$oid": "7"}, "body": WHOLE, "date": {"$date": 1715679000000}})
    ),
    "CloudEvents": CLOUD_EVENT | {"id": "event", "time": "2020-01-01T00:00:00Z", "data": FLAT},
    "CloudEvents, a bare text": CLOUD_EVENT | {"data": {"text": WHOLE}},
    "CloudEvents, plain": CLOUD_EVENT | {"datacontenttype": "text/plain", "data": WHOLE},
    "CloudEvents, base64": CLOUD_EVENT | {"data_base64": base64.b64encode(encode(FLAT)).decode()},
    "scraper": {"id": 7, "date": "2024-05-14 09:30:00+00:00", "rawContent": WHOLE, "user": {}},
    "beside an empty array": {"id": 7, "body": WHOLE, "results": [], "timestamp": TIME},
    "beside its parent": {"id": 7, "comment": WHOLE, "tweets": [{"text": "x"}], "date": TIME},
    "an API's page": {"message": "success", "data": [FLAT]},
    "encoded twice": json.dumps(FLAT),
    "shipped as a log line": {"message": json.dumps(FLAT), "host": "a"},
    "framed JSON": b"\0\0\0\0\7" + encode(FLAT),
}
PRIVATE = [
    status("<p>secret</p>", visibility="direct"),
    {"event": "update", "payload": json.dumps(status("<p>secret</p>", visibility="direct"))},
    {"data": [v2(event_type="MessageCreate", text="secret")], "meta": {"result_count": 1}},
    {"data": v2(dm_conversation_id="1-2", text="secret")},
    activity("dm.received", {"id": "1", "text": "secret"}),
    v1(text="secret", sender_screen_name="a", recipient_screen_name="b"),
    {"data": [graph("m_1", message="secret")]},
    {"$type": "chat.bsky.convo.defs#messageView", "id": "1", "text": "secret"},
]
NOTICES = [
    *((record, "direct_message") for record in PRIVATE),
    (activity("post.delete", {"id": "1"}), "delete"),
    (activity("follow.follow", {"source": {}}), "other_event"),
    (frame(operation="delete", collection="app.bsky.feed.post", rkey="3k"), "delete"),
    (frame(operation="create", collection="app.bsky.feed.like", rkey="3k", record={}), "like"),
    (frame("identity", identity={}), "account"),
    (connect(debezium("d", None, before=FLAT)), "delete"),
    (REDDIT | {"body": "[deleted]"}, "delete"),
    (listing(), "empty_page"),
    (connect(None), "tombstone"),
    ({"data": [], "paging": {"cursors": {}}}, "empty_page"),
    (None, "tombstone"),
    (b"", "keep_alive"),
    (b"\r\n", "keep_alive"),
    ({"delete": {"status": {"id": 1}}}, "delete"),
    ({"limit": {"track": 12}}, "limit"),
    ({"warning": {"code": "FALLING_BEHIND"}}, "warning"),
    ({"status_withheld": {"id": 1}}, "withheld"),
    ({"friends": [1, 2]}, "account"),
    ({"direct_message": {"id": 1, "text": "private"}}, "direct_message"),
    ({"event": "favorite", "source": {}, "target": {}, "target_object": v1(text="x")}, "like"),
    ({"event": "follow", "source": {}, "target": {}}, "other_event"),
    ({"id": "1", "action": "delete", "reason": "protected"}, "delete"),
    ({"data": {"delete": {"tweet": {"id": "1"}}}}, "delete"),
    ({"errors": [{"title": "operational-disconnect"}]}, "warning"),
    ({"meta": {"result_count": 0}}, "empty_page"),
    ({"statuses": [], "search_metadata": {}}, "empty_page"),
    (jetstream("app.bsky.feed.like"), "like"),
    (jetstream("app.bsky.feed.repost"), "repost"),
    (jetstream("app.example.note", text="not a post"), "other_event"),
    (jetstream(operation="delete"), "delete"),
    ({"did": DID, "kind": "identity", "identity": {}}, "account"),
    ({"event": "delete", "payload": "7"}, "delete"),
]
REJECTS = [
    (b'{"text":"secret \xff"}', "invalid_utf8"),
    (b'{"text":"secret', "invalid_json"),
    (b'{"text":"secret"}{"text":"b"}', "invalid_json"),
    (b"secret prose", "invalid_json"),
    (b"[" * 100_000, "too_deep"),
    (b'{"text":"secret","a":' + b"[" * 100_000 + b"]" * 100_000 + b"}", "too_deep"),
    ([], "unknown_shape"),
    (b'"secret"', "unknown_shape"),
    (b"null", "unknown_shape"),
    ({"said": "secret"}, "unknown_shape"),
    ({"limit": 5, "said": "secret"}, "unknown_shape"),
    ({"said": "secret", "results": []}, "unknown_shape"),
    ({"comment": "secret", "review": "secret"}, "unknown_shape"),
    ({"data": [{"id": 1, "said": "secret"}]}, "unknown_shape"),
    ({"id": {"0": 1}, "text": {"0": "secret"}}, "unknown_shape"),
    (b"{'text': 'secret'}", "invalid_json"),
    ({"message": "{'text': 'secret'}"}, "invalid_json"),
    (b"\0\0\0\0\7\x0csecret", "unsupported_format"),
    (b"\n\x06secret\x12\x01a", "unsupported_format"),
    (b'{"data":' * 70 + b'{"text":"secret"}' + b"}" * 70, "too_deep"),
    ({"text": 5}, "bad_text"),
    ({"text": ["secret"]}, "bad_text"),
    ({"text": "secret".ljust(32_769)}, "text_too_long"),
    (b'{"text":"secret","id":' + b"9" * 5000 + b"}", "bad_id"),
    ({"text": "secret", "id": "x" * 513}, "bad_id"),
    ({"text": "secret", "id": "a\ud83d"}, "bad_id"),
    ({"text": "secret", "id": 1.2345678901234568e18}, "bad_id"),
    ({"text": "secret", "id": {"key": "a"}}, "bad_id"),
    ({"text": "secret", "id": True}, "bad_id"),
    ([{"text": "secret"}, {"text": 5}], "bad_text"),
]
