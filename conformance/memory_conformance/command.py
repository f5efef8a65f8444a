"""What `memp certify` does once its options are parsed."""

import os
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hypothesis.configuration import set_hypothesis_home_dir

from memory_conformance import _formats, _terminal
from memory_conformance._runner import certify
from memory_protocol._support.text_files import decode_text
from memory_protocol.errors import InvalidArgument

__all__ = ["run"]


def run(
    target: str,
    *,
    only: Sequence[str],
    config: Sequence[str],
    known_failures: Path | None,
    report: Path | None,
    junit: Path | None,
    certificate: Path | None,
    verbose: bool,
    print_json: bool,
    **options: Any,
) -> int:
    """Certify `target`, write the reports, and return the exit status."""
    files = [(report, _formats.as_json), (junit, _formats.as_junit)]
    files.append((certificate, _formats.as_certificate))
    settings = dict(map(_setting, config))
    excused = _read_known_failures(known_failures) if known_failures else []
    # Emptied first: a bad path is found before the run, and no earlier certificate outlives it.
    for path, _ in files:
        _write(path, "")
    with _as_a_command(), _terminal.progress_bar() as progress:
        result = certify(
            target,
            only=[name for names in only for name in names.replace(",", " ").split()],
            config=settings,
            known_failures=excused,
            progress=progress,
            **options,
        )
    for path, render in files:
        _write(path, render(result))
    if print_json:
        sys.stdout.write(_formats.as_json(result))
    else:
        again = ["memp", "certify", result.target]
        flags = ("strict", "durable", "own_token_counter", "semantic")
        again += [f"--{flag.replace('_', '-')}" for flag in flags if options.get(flag)]
        again += [word for name in settings for word in ("--set", f"{name}=...")]
        _terminal.show(result, shlex.join(again), verbose)
    return result.exit_code


@contextmanager
def _as_a_command() -> Iterator[None]:
    """Find a factory in this folder, leave no cache in it, and clean up on SIGTERM as on Ctrl-C."""
    sys.path.append(os.getcwd())
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with tempfile.TemporaryDirectory() as cache:
            set_hypothesis_home_dir(cache)
            yield
    finally:
        set_hypothesis_home_dir(None)
        signal.signal(signal.SIGTERM, previous)


def _setting(assignment: str) -> tuple[str, str]:
    name, equals, value = assignment.partition("=")
    if not (name and equals):
        raise InvalidArgument("--set takes NAME=VALUE")
    return name, value


def _read_known_failures(path: Path) -> list[str]:
    """The first word of each line; the rest, and a line that starts with `#`, is a comment."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InvalidArgument(f"cannot read {path}: {error.strerror}") from None
    lines = (line.partition("#")[0].split() for line in decode_text(data).splitlines())
    return [words[0].upper().rstrip(":,") for words in lines if words]


def _write(path: Path | None, text: str) -> None:
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidArgument(f"cannot write {path}: {error.strerror}") from None
