"""The bundled model: `python -m motamot_training.bundled DATA` rebuilds it."""
