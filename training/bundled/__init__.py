"""The bundled model: `python -m training.bundled DATA` rebuilds it."""
