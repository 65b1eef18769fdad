"""How large a record and its parts may be. The text's own limit belongs to the text pipeline."""

MAX_RECORD_BYTES = 16 * 1024 * 1024
MAX_ID_CHARACTERS = 512
# Keeps every result under a broker's default limit, where a refused write would stop the worker.
MAX_SOURCE_BYTES = 256 * 1024
