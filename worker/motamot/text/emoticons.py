"""Reads emoticons as the emoji that they draw, so that what is learnt of one holds for both."""

from motamot.text.arrays import Indexes, codes_of
from motamot.text.characters import (
    BLANK,
    CODE,
    KIND_SHIFT,
    LETTER,
    NUMBER,
    OPENS,
    in_word,
    kind_of,
)
from motamot.text.native import kernel
from motamot.text.spelling import Replacements, replacement

EMOTICONS = {
    "🙂": ":) :-) :] =) =] :') ^^ ^_^ ^.^",
    "😀": ":d :-d =d ;d",
    "😉": ";) ;-)",
    "😛": ":p :-p ;p =p",
    "😘": ":* :-*",
    "😮": ":o :-o",
    "🙁": ":( :-( :[ =( ;(",
    "😢": ":'( ;_;",
    "😕": ":/ :-/ :\\ =/ :s",
    "😑": "-_- -.-",
    "❤": "<3",
    "💔": "</3",
}
FACES = {face: emoji for emoji, drawn in EMOTICONS.items() for face in drawn.split()}

# After one of these, "<3" is "less than three". Each has a space after it.
_UNITS = codes_of(
    "h hr hrs hour hours min mins minute minutes sec secs second seconds ms day days wk wks week "
    "weeks month months yr yrs year years km miles kg lbs cm mm kb mb gb kbps mbps percent stars "
    "times tk taka dollars bucks k lakh million din ghonta mash bochor "
    "ঘণ্টা ঘন্টা মিনিট সেকেন্ড দিন দিনে সপ্তাহ মাস মাসে বছর টাকা কেজি "
)
# How far on to look for a closing bracket.
_LONGEST_ASIDE = 200


@kernel
def read_emoticons(text: Indexes, end: int, faces: Replacements) -> None:
    """Also makes a letter of an apostrophe between two; elsewhere it is a quotation mark."""
    for at in range(1, end):
        if not text[at] & OPENS:
            continue
        if text[at] & CODE == ord("'"):
            script = kind_of(text[at - 1])
            if script >= LETTER and script == kind_of(text[at + 1]):
                text[at] = script << KIND_SHIFT | ord("'")
            continue
        for length in range(3, 1, -1):
            emoji = replacement(faces, text, at, length)
            if emoji and _is_face(text, at, at + length, end):
                text[at] = emoji
                for place in range(at + 1, at + length):
                    # "^^^" is two faces that share an eye.
                    if text[place] & CODE != ord("^"):
                        text[place] = BLANK
                break


@kernel
def _is_face(text: Indexes, start: int, after: int, end: int) -> bool:
    mouth, following = text[after - 1] & CODE, text[after] & CODE
    if mouth == ord("3") and _is_quantity(text, after):
        return False
    if in_word(text[after - 1]) or mouth == ord("/"):
        # Not the start of ":period", "<30" or ":/path".
        return not in_word(text[after]) and following != ord("/")
    if not in_word(text[after]):
        return True
    if mouth == ord("(") or mouth == ord("["):
        return not in_word(text[start - 1]) and not _is_closed(text, after, end, mouth)
    return not (in_word(text[start - 1]) and (mouth == ord("\\") or mouth == ord("*")))


@kernel
def _is_closed(text: Indexes, at: int, end: int, bracket: int) -> bool:
    closing = ord(")") if bracket == ord("(") else ord("]")
    for place in range(at, min(end, at + _LONGEST_ASIDE)):
        if text[place] & CODE == bracket or text[place] & CODE == closing:
            return bool(text[place] & CODE == closing and not text[place - 1] & OPENS)
    return False


@kernel
def _is_quantity(text: Indexes, at: int) -> bool:
    """Whether a fraction, a per cent sign or a unit follows."""
    code = text[at] & CODE
    if code == ord(".") or code == ord(","):
        return kind_of(text[at + 1]) == NUMBER
    if code != ord(" "):
        return bool(code == ord("%"))
    word, same = at + 1, 0
    for letter in _UNITS:
        if letter != ord(" "):
            same = same + 1 if same >= 0 and text[word + same] & CODE == letter else -1
        elif same > 0 and not in_word(text[word + same]):
            return True
        else:
            same = 0
    return False
