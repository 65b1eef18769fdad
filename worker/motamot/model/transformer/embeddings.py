"""The table of a transformer's subword vectors: for each, a scale and a byte a dimension."""

import numpy as np
from numpy.typing import NDArray

_STEPS = 127


def _row_type(width: int) -> np.dtype[np.void]:
    return np.dtype([("step", "<f4"), ("values", "i1", (width,))])


def pack_rows(vectors: NDArray[np.float32]) -> bytes:
    rows = np.empty(len(vectors), _row_type(vectors.shape[1]))
    rows["step"] = np.abs(vectors).max(axis=1, initial=1e-12) / _STEPS
    rows["values"] = np.rint(vectors / rows["step"][:, None])
    return rows.tobytes()


class Embeddings:
    """Held in memory: a mapped file would crash the worker when a new bundle is copied over it."""

    def __init__(self, content: bytes, width: int) -> None:
        self._rows = np.frombuffer(content, _row_type(width))

    def look_up(self, posts: list[tuple[int, ...]]) -> dict[str, NDArray[np.generic]]:
        """The inputs of the first graph."""
        rows = self._rows[np.array([id_ for ids in posts for id_ in ids], np.intp)]
        return {
            "vectors": rows["values"] * rows["step"][:, None],
            "lengths": np.array([len(ids) for ids in posts], np.int64),
        }
