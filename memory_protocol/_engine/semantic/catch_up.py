"""Gives vectors to records that were written without them."""

from collections.abc import Callable

from memory_protocol._engine.workspace import Workspace
from memory_protocol.store._codec import decode_record
from memory_protocol.store._entry import Selection

_BATCH = 32


def embed_missing(
    workspace: Workspace,
    among: Selection,
    limit: int,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Embed about `limit` of the selected records. Each batch is saved, so it can be cut short."""
    done = 0
    lacking = among._replace(lacking_vector=workspace.embedder)
    for page in workspace.pages(lacking, min(_BATCH, limit)):
        vectors = workspace.vectors([decode_record(entry) for entry in page])
        workspace.store.replace_many(
            [
                (entry._replace(embedder=workspace.embedder, vector=vector), entry.version)
                for entry, vector in zip(page, vectors, strict=True)
            ]
        )
        done += len(page)
        if progress:
            progress(done, max(done, limit))
        if done >= limit:
            break
    return done
