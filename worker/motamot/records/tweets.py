"""Twitter's messages, v1.1 and v2. A plain object with `text` is the smallest of them.

The structs name only what is read, so that msgspec steps over the rest of a payload in C.
"""

from typing import Any

import msgspec


class Wording(msgspec.Struct, gc=False):
    """Every place where a tweet's text may be."""

    text: str | None = None
    full_text: str | None = None
    extended_tweet: "Wording | None" = None
    note_tweet: "Wording | None" = None
    retweeted_status: "Wording | None" = None
    referenced_tweets: "list[Reference] | None" = None


class Reference(Wording, gc=False):
    """Holds the tweet that it points to, once twarc has flattened a page."""

    type: Any = None
    id: Any = None


class Includes(msgspec.Struct, gc=False):
    tweets: list[Reference] = []

    def by_id(self) -> dict[str, Reference]:
        return {str(tweet.id): tweet for tweet in self.tweets}


class Tweet(Wording, gc=False):
    id: str | int | None = None
    id_str: str | None = None
    created_at: str | float | None = None


class Message(Tweet, gc=False):
    data: Tweet | None = None
    includes: Includes | None = None
    # Only a Mastodon status has this. Typed so that decoding one fails, and it is read as such.
    spoiler_text: None = None


def whole_text(tweet: Wording, included: dict[str, Reference] | None = None) -> str | None:
    """The unclipped text; for a retweet, that of the original, if it came along."""
    original = tweet.retweeted_status
    for reference in tweet.referenced_tweets or ():
        if reference.type == "retweeted":
            original = included.get(str(reference.id), reference) if included else reference
    return (original and _own_text(original)) or _own_text(tweet)


def _own_text(tweet: Wording) -> str | None:
    long = tweet.note_tweet or tweet.extended_tweet
    text = (long and (long.full_text or long.text)) or tweet.full_text
    return text or (tweet.text if tweet.text is not None else tweet.full_text)
