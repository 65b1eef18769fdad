"""What a post holds besides prose: HTML entities, links, handles and placeholders."""

import functools
import html
import re
from collections.abc import Sequence

from motamot.text.arrays import Codes, codes_of
from motamot.text.native import kernel

_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_unescape = functools.lru_cache(maxsize=256)(html.unescape)

_HTTP, _HTTPS, _WWW = map(codes_of, ("http://", "https://", "www."))
_ADDRESS_MARKS = codes_of("._-+@/?=&%#")
_LONGEST_ADDRESS = 200
# What Reddit leaves in place of a post.
_PLACEHOLDERS = codes_of(
    "[deleted][removed][deleted by user][removed by reddit][ removed by reddit ]"
    "[removed by moderator][ removed by moderator ]"
)


def decode_entities(texts: Sequence[str]) -> list[str]:
    return [_ENTITY.sub(_decode, text) if "&" in text else text for text in texts]


def _decode(entity: re.Match[str]) -> str:
    return _unescape(entity[0])


@kernel
def link_end(post: Codes, at: int, inside_word: bool) -> int:
    """Where the link that starts here ends, or `at` if none does."""
    bare = not inside_word and _spells(post, at, _WWW) and is_alphanumeric(code_at(post, at + 4))
    if bare or _spells(post, at, _HTTP) or _spells(post, at, _HTTPS):
        while ord("!") <= code_at(post, at) <= ord("~"):
            at += 1
    return at


@kernel
def handle_end(post: Codes, at: int) -> int:
    """Where the @handle or the domain of an e-mail address that starts here ends, or `at`."""
    end, capitals = at, True
    while True:
        part = end + 1
        while _in_name(code_at(post, part), capitals):
            if link_end(post, part, part > end + 1) > part:
                break
            part += 1
        if part == end + 1:
            return end
        # "@shop.bd" goes on, but "@shop.Then" is a handle and a new sentence.
        end, capitals, joint = part, False, code_at(post, part)
        if joint != ord(".") and joint != ord("@") and joint != ord("-"):
            return end


@kernel
def is_email(post: Codes, at: int, end: int) -> bool:
    """Whether what `handle_end` found has a name before it and a dot inside."""
    dotted = False
    for place in range(at, end):
        dotted |= post[place] == ord(".")
    return dotted and at > 0 and _in_name(post[at - 1], True)


@kernel
def in_address(post: Codes, at: int) -> bool:
    """Whether this place is in an e-mail address, or in a link with a path and no scheme."""
    start = at
    while start > max(at - _LONGEST_ADDRESS, 0) and _fits_address(post[start - 1]):
        start -= 1
    mailed, since_dot = False, 0
    for place in range(start + 1, min(at + _LONGEST_ADDRESS, len(post))):
        code = post[place]
        if not _fits_address(code):
            break
        if (mailed and since_dot == 2) or (code == ord("/") and 3 <= since_dot <= 4):
            return True
        mailed |= code == ord("@") and _in_name(post[place - 1], True)
        in_domain = since_dot > 0 and ord("a") <= _lower(code) <= ord("z")
        since_dot = 1 if code == ord(".") else since_dot + 1 if in_domain else 0
    return False


@kernel
def _fits_address(code: int) -> bool:
    fits = is_alphanumeric(code)
    for mark in _ADDRESS_MARKS:
        fits |= code == mark
    return fits


@kernel
def placeholder_end(post: Codes, at: int) -> int:
    start = 0
    for end in range(1, len(_PLACEHOLDERS) + 1):
        if _PLACEHOLDERS[end - 1] == ord("]"):
            if _spells(post, at, _PLACEHOLDERS[start:end]):
                return at + end - start
            start = end
    return at


@kernel
def escapes_line_break(post: Codes, at: int) -> bool:
    """Some tools save a line break as a backslash and n, or r."""
    letter = code_at(post, at + 1)
    bare_r = letter == ord("r") and not is_alphanumeric(code_at(post, at + 2))
    return code_at(post, at) == ord("\\") and (letter == ord("n") or bare_r)


@kernel
def code_at(post: Codes, at: int) -> int:
    return int(post[at]) if at < len(post) else 0


@kernel
def is_alphanumeric(code: int) -> bool:
    return ord("0") <= code <= ord("9") or ord("a") <= _lower(code) <= ord("z")


@kernel
def _in_name(code: int, capitals: bool) -> bool:
    return code == ord("_") or (is_alphanumeric(code) and (capitals or code == _lower(code)))


@kernel
def _lower(code: int) -> int:
    return code + 32 * (ord("A") <= code <= ord("Z"))


@kernel
def _spells(post: Codes, at: int, word: Codes) -> bool:
    same = 0
    while same < len(word) and _lower(code_at(post, at + same)) == word[same]:
        same += 1
    return same == len(word)
