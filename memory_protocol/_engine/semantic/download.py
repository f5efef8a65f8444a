"""The embedding model's files: where they live, what they must hash to, and how to get them."""

import hashlib
import os
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from memory_protocol._support.home import cache_dir
from memory_protocol.errors import FailedPrecondition, InvalidArgument, SourceUnavailable

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TIMEOUT_SECONDS = 60
_CHUNK_BYTES = 1 << 18


@dataclass(frozen=True)
class ModelFile:
    """One pinned file of the model, named by its path on the hub."""

    name: str
    size: int
    sha256: str

    def read(self, folder: Path) -> bytes:
        """The verified content, from a folder that is laid out like the hub's or flat."""
        problem = "is missing from"
        for path in (folder / self.name, folder / Path(self.name).name):
            try:
                with path.open("rb") as file:
                    content = file.read(self.size + 1)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                problem = f"cannot be read ({error.strerror}) in"
                continue
            if hashlib.sha256(content).hexdigest() == self.sha256:
                return content
            problem = "is damaged, or belongs to another model, in"
        raise FailedPrecondition(
            f"The embedding model's {self.name} {problem} {folder}: run `memp model fetch`, "
            f"or set MEMP_MODEL to a folder that holds {REPOSITORY}."
        )

    def is_in(self, folder: Path) -> bool:
        try:
            self.read(folder)
        except FailedPrecondition:
            return False
        return True


TOKENIZER = ModelFile(
    "tokenizer.json",
    711_661,
    "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
)
NETWORK = ModelFile(
    "onnx/model_quantized.onnx",
    22_972_370,
    "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
)


def model_folder(folder: Path | None = None) -> Path:
    """The given folder, else $MEMP_MODEL, else the model's place in the user's cache."""
    chosen = folder or os.environ.get("MEMP_MODEL") or cache_dir() / "models" / "all-MiniLM-L6-v2"
    return Path(chosen).expanduser()


def fetch_model(
    folder: Path | None = None, *, progress: Callable[[int, int], None] | None = None
) -> Path:
    """Download whichever of the model's files are missing or damaged, and return their folder.

    `progress` is called with the bytes received so far and the bytes to receive in all.
    """
    folder = model_folder(folder)
    wanted = [file for file in (TOKENIZER, NETWORK) if not file.is_in(folder)]
    total = sum(file.size for file in wanted)
    received = 0

    def advance(count: int) -> None:
        nonlocal received
        received += count
        if progress:
            progress(received, total)

    for file in wanted:
        try:
            _download(file, folder / file.name, advance)
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot save the embedding model in {folder} ({error.strerror or error}): "
                "set MEMP_MODEL to a folder that you can write to."
            ) from error
    return folder


def _download(file: ModelFile, target: Path, advance: Callable[[int], None]) -> None:
    url = f"{_endpoint()}/{REPOSITORY}/resolve/{REVISION}/{file.name}"
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}.part")
    digest = hashlib.sha256()
    try:
        with partial.open("xb") as output:
            for chunk in _receive(url, file.size):
                output.write(chunk)
                digest.update(chunk)
                advance(len(chunk))
            output.flush()
            os.fsync(output.fileno())
        if digest.hexdigest() != file.sha256:
            raise _unavailable(url, "its SHA-256 hash is not the expected one")
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def _receive(url: str, size: int) -> Iterator[bytes]:
    """The body at `url`, which must be exactly `size` bytes long."""
    # Imported here because loading the model, which every search does, needs no HTTP or TLS.
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import urlopen

    received = 0
    try:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            while chunk := response.read(_CHUNK_BYTES):
                received += len(chunk)
                if received > size:
                    raise _unavailable(url, f"it is longer than the expected {size:,} bytes")
                yield chunk
    except HTTPError as error:
        error.close()
        raise _unavailable(url, f"the server answered HTTP {error.code}") from error
    except URLError as error:
        raise _unavailable(url, str(error.reason)) from error
    except (OSError, HTTPException, ValueError) as error:
        raise _unavailable(url, f"the transfer failed ({error!r})") from error
    if received < size:
        raise _unavailable(url, f"it ended after {received:,} of {size:,} bytes")


def _endpoint() -> str:
    endpoint = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"
    if not endpoint.lower().startswith(("https://", "http://")):
        raise InvalidArgument(f"HF_ENDPOINT must start with https:// or http://, not {endpoint!r}.")
    return endpoint


def _unavailable(url: str, reason: str) -> SourceUnavailable:
    return SourceUnavailable(
        f"Cannot download {url}: {reason}. Try again, set HF_ENDPOINT to a mirror, "
        "or set MEMP_MODEL to a copy of the model."
    )
