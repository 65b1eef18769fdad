"""Small records in the shapes that the platforms send."""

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


def decode(*records, with_fields=False, **settings):
    decoder = Decoder(PostSettings(**settings), with_fields=with_fields)
    return decoder.decode(list(map(encode, records)), lambda index: f"t:0:{index}")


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
    "byte-order mark": b"\xef\xbb\xbf" + encode({"id": BIG_ID, "text": WHOLE}),
    "NaN": {"id": BIG_ID, "text": WHOLE, "reach": float("nan")},
    "half an emoji elsewhere": v1(text=WHOLE, user={"name": "\ud83d"}),
}
NOTICES = [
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
    ({"body": "secret"}, "unknown_shape"),
    ({"limit": 5, "body": "secret"}, "unknown_shape"),
    ({"text": 5}, "bad_text"),
    ({"text": None}, "bad_text"),
    ({"text": ["secret"]}, "bad_text"),
    (jetstream(), "bad_text"),
    ({"text": "secret".ljust(32_769)}, "text_too_long"),
    (b'{"text":"secret","id":' + b"9" * 5000 + b"}", "bad_id"),
    ({"text": "secret", "id": "x" * 513}, "bad_id"),
    ({"text": "secret", "id": "a\ud83d"}, "bad_id"),
    ({"text": "secret", "id": 1.2345678901234568e18}, "bad_id"),
    ({"text": "secret", "id": {"$oid": "a"}}, "bad_id"),
    ({"text": "secret", "id": True}, "bad_id"),
    ([{"text": "secret"}, {"text": 5}], "bad_text"),
]
