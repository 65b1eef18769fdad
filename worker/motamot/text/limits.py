"""How much text the pipeline takes."""

MAX_POST_CHARACTERS = 32_768
