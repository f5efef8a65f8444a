"""Sentence embeddings from all-MiniLM-L6-v2, run locally as int8 ONNX."""

import os
from collections.abc import Sequence
from pathlib import Path

from memory_protocol._engine.semantic.download import NETWORK, TOKENIZER, model_folder
from memory_protocol._support.extras import require_extra
from memory_protocol.errors import InvalidArgument

_WINDOW_TOKENS = 256  # The length that the model's authors embed with.
_WINDOWS = 2  # A second window finds long notes more often; further ones only cost time.
_MAX_CHARACTERS = 8192  # Far more than the windows span; spares tokenizing the rest.


class MiniLM:
    """Turns texts into unit vectors of 384 numbers. Safe to share between threads.

    The files come from `folder`, else from $MEMP_MODEL, else from the user's cache. They are
    checked against pinned hashes, so vectors stored under `name` are always comparable.
    """

    name: str = "all-MiniLM-L6-v2-int8"
    english_only = True

    def __init__(self, folder: Path | None = None) -> None:
        # onnxruntime reads this once, on import.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        with require_extra("semantic"):
            import onnxruntime
            from tokenizers import Tokenizer
        onnxruntime.disable_telemetry_events()

        folder = model_folder(folder)
        self._tokenizer = Tokenizer.from_str(TOKENIZER.read(folder).decode())
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()

        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, taking the processor from the application.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            NETWORK.read(folder), options, providers=["CPUExecutionProvider"]
        )

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One vector for each text, made from its first 500 or so tokens."""
        if isinstance(texts, str):
            raise InvalidArgument("embed takes a list of texts, not one string.")
        # One at a time: the model scales its int8 activations by the range of the whole batch,
        # so batching would make a text's vector depend on its neighbours.
        return [self._embed_one(text) for text in texts]

    def _embed_one(self, text: str) -> list[float]:
        import numpy as np

        # The tokenizer refuses lone surrogates.
        start = text.lstrip()[:_MAX_CHARACTERS].encode(errors="ignore").decode()
        opening, *body, closing = self._tokenizer.encode(start).ids
        step = _WINDOW_TOKENS - 2
        token_vectors = []
        for offset in range(0, len(body) or 1, step)[:_WINDOWS]:
            ids = np.array([[opening, *body[offset : offset + step], closing]], dtype=np.int64)
            inputs = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            token_vectors.append(self._session.run(None, inputs)[0][0])
        mean = np.concatenate(token_vectors).mean(axis=0, dtype=np.float64)
        vector: list[float] = (mean / np.linalg.norm(mean)).tolist()
        return vector
