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


decode = msgspec.json.Decoder(Tweet).decode
encode = msgspec.json.Encoder().encode


def prepared(text: str) -> str:
    """As the peers' models are trained. Splitting off punctuation cost more than it gained."""
    return text.lower().replace("\n", " ")


def text_of(tweet: Tweet) -> str:
    tweet = tweet.retweeted_status or tweet
    return prepared(tweet.extended_tweet.full_text if tweet.extended_tweet else tweet.text)
