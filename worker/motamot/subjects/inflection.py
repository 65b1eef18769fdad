"""The forms that a name takes in a sentence."""

import re
import unicodedata

# What is known of a form. It says "in", "on" or "by" the name, which is then seldom what is judged:
LOCATIVE = 1
# It may well be an English word, as Wise and Tim give wiser and time:
MAYBE_ENGLISH = 2
# It says "of" the name:
GENITIVE = 4

_AFTER_ANY = ("কে", "দের", "দেরকে", "রা", "টা", "টি", "টার", "টির", "টাকে", "টিকে", "টাতে", "টিতে")
_AFTER_VOWEL = ("র", "রে", "তে", "য়", "য়ে", "য়ের", "এর", "এ", "রটা", "রটার", "রটায়", "য়েরটা")
_AFTER_CONSONANT = ("ের", "ে", "েতে", "েরা", "েরে", "এর", "এ", "েরটা", "েরটার", "েরটায়")
_PLURALS = ("গুলো", "গুলি", "গুলোর", "গুলির", "গুলোকে", "গুলোতে")
_EMPHASIS = ("", "ই", "ও")
_LOCATIVES = ("তে", "য়", "য়ে", "এ", "ে", "েতে", "e", "ei", "eo", "te", "tei", "teo", "y", "ye")
_GENITIVES = ("র", "ের", "এর", "য়ের", "r", "er", "yer")
_CASES = dict.fromkeys(_LOCATIVES, LOCATIVE) | dict.fromkeys(_GENITIVES, GENITIVE)

_ROMANISED_AFTER_ANY = ("er", "ke", "keo", "kei", "ero", "eri", "erta", "ta")
_ROMANISED_AFTER_VOWEL = ("r", "re", "ro", "rta", "te", "tei", "teo", "y", "ye", "yer")
_ROMANISED_AFTER_CONSONANT = ("e", "ei", "eo", "ere")
# What accounts, apps and campaigns join to a name.
_BEFORE = "my boycott shameon"
_AFTER = (
    "bd bangladesh india ltd limited plc app apps official care cares help helpline support "
    "service offer sim pay online shop scam fraud"
)
_SEPARATORS = re.compile(r"[\s'’.&_-]+")


def inflections(phrase: str) -> dict[str, int]:
    """The phrase with each case ending, and what is known of each. Its last word takes them."""
    if unicodedata.name(phrase[-1], "").startswith("BENGALI"):
        return _bengali(phrase)
    forms = {phrase: 0}
    if phrase[-1].isalpha():
        forms[f"{phrase}'s"] = 0
    if phrase[-1].isalpha() and phrase[-1].isascii():
        forms |= _romanised(phrase)
    return forms


def name_forms(name: str) -> dict[str, int]:
    """Its inflections, and its words run together and with others, as in a hashtag or handle."""
    joined = _SEPARATORS.sub("", name)
    if not joined.isalnum() and not joined.isidentifier():
        return inflections(name)
    forms = inflections(name) if joined == name else inflections(joined) | inflections(name)
    if joined.isascii():
        compounds = [word + joined for word in _BEFORE.split()]
        compounds += [joined + word for word in _AFTER.split()]
        forms |= dict.fromkeys(compounds, 0)
    return forms


def _bengali(name: str) -> dict[str, int]:
    last = unicodedata.name(name[-1])
    open_syllable = "VOWEL SIGN" in last or "ANUSVARA" in last or "অ" <= name[-1] <= "ঔ"
    endings = ("", *_AFTER_ANY, *_PLURALS, *(_AFTER_VOWEL if open_syllable else _AFTER_CONSONANT))
    stems = [(name, ending) for ending in endings]
    # Two final letters change their shape before a vowel: বিদ্যুৎ, বিদ্যুতের; স্যামসাং, স্যামসাঙের.
    if changed := {"ৎ": "ত", "ং": "ঙ"}.get(name[-1]):
        stems += [(name[:-1] + changed, ending) for ending in ("ের", "ে")]
    return {
        stem + ending + stress: _CASES.get(ending, 0)
        for stem, ending in stems
        for stress in _EMPHASIS
    }


def _romanised(name: str) -> dict[str, int]:
    # Initials are read as letters, and most of those end in a vowel: gpr, gpte.
    initials = not set(name.lower()) & set("aeiou")
    last = name[-1].lower()
    endings = [
        *_ROMANISED_AFTER_ANY,
        *(_ROMANISED_AFTER_VOWEL if initials or last in "aeiouy" else ()),
        *(_ROMANISED_AFTER_CONSONANT if last not in "aeiou" else ()),
    ]
    forms = {}
    for ending in endings:
        form = (name + ending).lower()
        risky = form.endswith(("e", "er", "ar", "or", "ur", "y", "ta", "ro")) and not initials
        forms[form] = _CASES.get(ending, 0) | MAYBE_ENGLISH * (risky and len(name) <= 4)
    return forms
