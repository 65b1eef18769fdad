"""The peers' records: a typed msgspec struct each way, which is the fastest way to read them."""

import msgspec


class Tweet(msgspec.Struct, gc=False):
    id: str | int = ""
    id_str: str = ""
    text: str = ""
    full_text: str = ""
    extended_tweet: "Tweet | None" = None
    retweeted_status: "Tweet | None" = None


class Result(msgspec.Struct, gc=False):
    id: str | int
    label: str
    confidence: float
    score: float | None = None


decode = msgspec.json.Decoder(Tweet).decode
encode = msgspec.json.Encoder().encode


def text_of(tweet: Tweet) -> str:
    """The whole text, in lower case and on one line, as the peers' models were trained on it."""
    tweet = tweet.retweeted_status or tweet
    text = tweet.extended_tweet.full_text if tweet.extended_tweet else tweet.text
    return text.lower().replace("\n", " ")
