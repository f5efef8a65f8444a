"""Turns text into the int8 vectors that stores keep."""

from __future__ import annotations

from _thread import allocate_lock
from collections.abc import Collection, Sequence
from typing import Literal, Protocol

from memory_protocol._support.extras import require_extra
from memory_protocol._support.log import warn
from memory_protocol.errors import FailedPrecondition, MemoryProtocolError
from memory_protocol.model import MemoryRecord
from memory_protocol.rules._terms import is_english


class Embedder(Protocol):
    """Anything that maps text to vectors, so that near meanings have a high cosine.

    If it has a true `english_only` attribute, texts in other languages are compared by words alone.
    """

    @property
    def name(self) -> str:
        """Names the model. Vectors are compared only with those made under the same name."""

    def embed(self, texts: Sequence[str]) -> Sequence[Sequence[float]]:
        """One vector for each text, all of one length. Called from many threads."""


class Embeddings:
    """A provider's embedder. The local model loads on first use, and its absence is no error."""

    def __init__(self, embedder: Embedder | Literal[True]) -> None:
        self.is_local_model = embedder is True
        self._embedder = None if embedder is True else embedder
        self._problem: MemoryProtocolError | None = None
        self._warned: set[str] = set()
        self._loading = allocate_lock()

    def require(self) -> Embedder:
        with self._loading:
            if self._problem:
                raise self._problem
            if self._embedder is None:
                from memory_protocol._engine.semantic.minilm import MiniLM

                try:
                    self._embedder = MiniLM()
                except MemoryProtocolError as problem:
                    self._problem = problem
                    raise
            return self._embedder

    def usable_name(self, stored_name: str) -> str:
        """The embedder's name, or "" if it cannot serve a store with vectors by `stored_name`."""
        try:
            name = self.require().name
        except MemoryProtocolError as problem:
            self.warn_once(f"recalling by words alone: {problem}")
            return ""
        if stored_name in ("", name):
            return name
        self.warn_once(
            f"recalling by words alone: this store's vectors were made by {stored_name!r}, not "
            f"{name!r}; `memp model catch-up` or StoreProvider.catch_up() makes them anew"
        )
        return ""

    def understands(self, terms: Collection[str]) -> bool:
        """Whether to trust the vector of a text with these index terms.

        To a model that knows only English, all texts in another language are alike.
        """
        english_only = self.is_local_model or getattr(self._embedder, "english_only", False)
        return not english_only or is_english(terms)

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warn(message)

    def vectors(self, texts: Sequence[str]) -> list[bytes]:
        with require_extra("semantic"):
            import numpy as np

        embedder = self.require()
        rows = np.asarray(embedder.embed(texts), np.float32)
        if rows.ndim != 2 or len(rows) != len(texts) or not np.isfinite(rows).all():
            raise FailedPrecondition(
                f"the embedder {embedder.name!r} must return one finite vector for each text"
            )
        # Cosines ignore scale, so each vector can use the whole range of a byte.
        largest = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12)
        return [row.tobytes() for row in np.rint(rows * (127 / largest)).astype(np.int8)]


def text_to_embed(record: MemoryRecord) -> str:
    return "\n".join(filter(None, (record.title, record.summary, record.content)))


def unit_vector(vector: bytes) -> list[float]:
    import numpy as np

    values = np.frombuffer(vector, np.int8).astype(np.float32)
    unit: list[float] = (values / (np.linalg.norm(values) or 1)).tolist()
    return unit
