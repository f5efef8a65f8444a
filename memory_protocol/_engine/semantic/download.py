"""The embedding model's files: where they live, what they must hash to, and how to get them."""

import hashlib
import os
from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes

from memory_protocol._support.atomic import write_atomically
from memory_protocol._support.extras import require_extra
from memory_protocol._support.home import cache_dir
from memory_protocol.errors import FailedPrecondition, InvalidArgument, SourceUnavailable

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"


@dataclass(frozen=True)
class ModelFile:
    """One pinned file of the model, named by its path on the hub."""

    name: str
    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256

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
            if self.matches(content):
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


def fetch_model(folder: Path | None = None) -> Path:
    """Get whichever of the model's files are missing or damaged, and return their folder."""
    folder = model_folder(folder)
    for file in (TOKENIZER, NETWORK):
        if file.is_in(folder):
            continue
        content, target = _from_hub(file), folder / file.name
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(target, content)
        except OSError as error:
            raise FailedPrecondition(
                f"Cannot save the embedding model in {folder} ({error.strerror or error}): "
                "set MEMP_MODEL to a folder that you can write to."
            ) from error
    return folder


def _from_hub(file: ModelFile) -> bytes:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read once, on import.
    with require_extra("semantic"):
        from huggingface_hub import hf_hub_download

    endpoint, headers = _hub()
    reason = "its SHA-256 hash is not the expected one"
    try:
        for again in (False, True):  # The shared cache may hold a damaged copy.
            cached = hf_hub_download(
                REPOSITORY,
                file.name,
                revision=REVISION,
                endpoint=endpoint,
                headers=headers,
                force_download=again,
            )
            if file.matches(content := Path(cached).read_bytes()):
                return content
    except Exception as error:  # The hub's errors and its HTTP client's share no other base.
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
    raise SourceUnavailable(
        f"Cannot download {file.name} of {REPOSITORY} from {endpoint}: {reason}. "
        "Try again, set HF_ENDPOINT to a mirror, or set MEMP_MODEL to a copy of the model."
    )


def _hub() -> tuple[str, dict[str, str]]:
    """The hub's address, and a mirror's password as a header, since addresses get logged."""
    url = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/") or "https://huggingface.co"
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in ("http", "https"):
        raise InvalidArgument("HF_ENDPOINT must start with https:// or http://.")
    login, _, place = rest.rpartition("@")
    basic = b64encode(unquote_to_bytes(login)).decode()
    return f"{scheme}://{place}", {"authorization": f"Basic {basic}"} if login else {}
