"""`model`: the local embedding model."""

import click

from memory_protocol._cli.display import progress
from memory_protocol._cli.opening import open_memory
from memory_protocol._cli.options import settings
from memory_protocol._cli.output import counted, report
from memory_protocol._client.resolver import store_url
from memory_protocol._engine.provider import StoreProvider
from memory_protocol._engine.semantic.download import fetch_model
from memory_protocol.errors import Unsupported
from memory_protocol.model import CountResult


@click.group()
def model() -> None:
    """Get the embedding model that --semantic uses, and apply it to stored records."""


@model.command()
def fetch() -> None:
    """Download the model (24 MB) and check its hash. A copy that is already there is kept.

    `MEMP_MODEL` names another folder for it, and `HF_ENDPOINT` a mirror. `HF_TOKEN`,
    `HF_HUB_OFFLINE` and the Hugging Face cache apply as they do elsewhere.
    """
    folder = fetch_model()
    report({"folder": str(folder)}, f"The model is in {folder}. Use it with --semantic.")


@model.command("catch-up")
def catch_up() -> None:
    """Embed every record that has no vector, or one from another embedder."""
    settings().semantic = not store_url(settings().store).startswith(("grpc:", "grpcs:"))
    with open_memory() as memory, progress("Embedding") as advance:
        if not isinstance(memory.provider, StoreProvider):
            raise Unsupported("this provider keeps its own vectors: run this where it is served")
        count = memory.provider.catch_up(memory.namespace, progress=advance)
    report(CountResult(count=count), f"Embedded {counted(count, 'record')}.")
