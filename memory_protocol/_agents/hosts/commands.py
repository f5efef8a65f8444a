"""How a host runs us, and how to tell our commands from others."""

import os
import shlex
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath


def launcher() -> list[str]:
    """How to run this very installation, whatever the host's PATH is."""
    for folder in (Path(sys.argv[0]).absolute().parent, Path(sysconfig.get_path("scripts"))):
        script = folder / ("memp.exe" if os.name == "nt" else "memp")
        if script.is_file():
            return [script.as_posix()]
    return [Path(sys.executable).as_posix(), "-P", "-m", "memory_protocol"]


def shell_line(words: Sequence[str], *, powershell: bool = False) -> str:
    """`words` for the system's shell. On Windows that is cmd, unless the host uses PowerShell."""
    if os.name != "nt":
        return shlex.join(words)
    if powershell:
        return "& " + " ".join("'" + word.replace("'", "''") + "'" for word in words)
    return subprocess.list2cmdline(words)


def runs(entry: object, subcommand: str) -> bool:
    """Whether a settings entry runs `memp SUBCOMMAND`, and nothing besides."""
    words = words_of(entry)
    if words and PureWindowsPath(words[0]).name in ("memp", "memp.exe"):
        return words[1:2] == [subcommand]
    return ["-m", "memory_protocol", subcommand] in (words[1:4], words[2:5])


def words_of(entry: object) -> list[str]:
    """An entry's command. There are no words in a script that does more than run one program."""
    command = entry.get("command") if isinstance(entry, dict) else None
    if isinstance(command, list):
        return list(map(str, command))
    if not (isinstance(entry, dict) and isinstance(command, str)) or "\n" in command:
        return []
    if isinstance(arguments := entry.get("args"), list):
        return [command, *map(str, arguments)]
    lexer = shlex.shlex(command.removeprefix("& "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        return []
    return [] if any(word and not word.strip(lexer.punctuation_chars) for word in words) else words
