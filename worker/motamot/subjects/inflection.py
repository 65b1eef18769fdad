"""The forms that a name takes in a sentence."""

import unicodedata

_AFTER_ANY = ("কে", "দের", "দেরকে", "রা", "টা", "টি", "টার", "টির", "টাকে", "টিকে", "টাতে", "টিতে")
_AFTER_VOWEL = ("র", "রে", "তে", "য়", "য়ে", "য়ের", "এর", "এ")
_AFTER_CONSONANT = ("ের", "ে", "েতে", "েরা", "েরে", "এর", "এ")
_PLURALS = ("গুলো", "গুলি", "গুলোর", "গুলির", "গুলোকে", "গুলোতে")
_EMPHASIS = ("", "ই", "ও")


def inflections(name: str) -> list[str]:
    """The name, and the name with each case ending. Only the last word of a phrase takes one."""
    last = unicodedata.name(name[-1], "")
    if not last.startswith("BENGALI"):
        return [name, f"{name}'s"] if name[-1].isalpha() else [name]
    open_syllable = "VOWEL SIGN" in last or "ANUSVARA" in last or "অ" <= name[-1] <= "ঔ"
    endings = ("", *_AFTER_ANY, *_PLURALS, *(_AFTER_VOWEL if open_syllable else _AFTER_CONSONANT))
    forms = [name + ending + emphasis for ending in endings for emphasis in _EMPHASIS]
    # Two final letters change their shape before a vowel: বিদ্যুৎ, বিদ্যুতের; স্যামসাং, স্যামসাঙের.
    if stem := {"ৎ": "ত", "ং": "ঙ"}.get(name[-1]):
        forms += [name[:-1] + stem + end + stress for end in ("ের", "ে") for stress in _EMPHASIS]
    return forms
