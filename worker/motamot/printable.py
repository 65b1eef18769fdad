"""Keeps other people's text from acting on a terminal."""

_CONTROLS = [*range(0x20), *range(0x7F, 0xA0)]
_DIRECTION_OVERRIDES = [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_SURROGATES = range(0xD800, 0xE000)
_REPLACEMENTS = {
    **dict.fromkeys([*_CONTROLS, *_DIRECTION_OVERRIDES, *_SURROGATES], "\ufffd"),
    **dict.fromkeys(map(ord, "\t\n\r\u2028\u2029"), " "),
}


def printable(text: str) -> str:
    """One line, with no character that moves the cursor, sets a colour or reverses the rest."""
    return text.translate(_REPLACEMENTS)
