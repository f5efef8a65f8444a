"""`protos`."""

import shutil
from pathlib import Path

import click

from memory_protocol._cli.output import report
from memory_protocol.errors import FailedPrecondition

_PACKAGE = Path(__file__).parents[1]
_PATTERNS = {"proto": "*.proto", "schemas": "*.json"}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def protos(folder: Path) -> None:
    """Write out the .proto files and the JSON schemas, for another language.

    They go to FOLDER/proto and FOLDER/schemas, in place of any of the same names.
    """
    # A wheel carries them inside the package, and a checkout beside it.
    root = _PACKAGE / "_wire" if (_PACKAGE / "_wire" / "proto").is_dir() else _PACKAGE.parent
    sources = sorted(path for name, glob in _PATTERNS.items() for path in (root / name).rglob(glob))
    written = [folder / source.relative_to(root) for source in sources]
    try:
        for source, path in zip(sources, written, strict=True):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, path)
    except OSError as error:
        raise FailedPrecondition(f"cannot write to {folder}: {error.strerror or error}") from None
    report({"files": list(map(str, written))}, f"Wrote {len(written)} files to {folder}")
