"""What a prompt holds that says little of its subject: everyday words, and pasted output.

Line n of `everyday.txt` has the stems that are worth n tenths of a rare word.
`training/build_everyday_words.py` makes it.
"""

import os
import re
from functools import cache

from memory_protocol.rules._terms import FAMILY

_COMMONEST = 0.03
_NUMBER = 0.3
# Outside English a word counts twice: as itself and its family, or as two pairs of characters.
_HALF_A_WORD = 0.45
_FENCED = r"(?ms)^ *```.*?^ *```"
_OUTPUT = (
    r"\d\d:\d\d:\d\d|\w:\d+[:)]|\b(?:TRACE|DEBUG|INFO|WARN(?:ING)?|ERR(?:OR)?|FAIL(?:ED)?)\b"
    r"|^(?:\t| {2}|[$>+|@=E] |-{3}|={3}|Traceback|panic:|(?:npm )?(?:error|warn))"
    r"|^[\w.]{0,200}(?:Error|Exception)\b"
)
_LEAST_PASTED_LINES = 3


def telling(term: str) -> float:
    """From nearly 0 for a word that any prompt might hold, to 1 for a rare one."""
    if term.isdigit():
        return _NUMBER
    if term.endswith(FAMILY) or not term.isascii():
        return _HALF_A_WORD
    return _table().get(term, 1.0)


def typed_and_pasted(prompt: str) -> tuple[str, str]:
    """What the person wrote, and the logs, traces and code that they pasted among it."""
    if prompt.count("\n") < _LEAST_PASTED_LINES - 1:
        return prompt, ""
    lines = re.sub(_FENCED, lambda block: block[0].replace("\n", "\n\t"), prompt).split("\n")
    places = [n for n, line in enumerate(lines) if re.search(_OUTPUT, line) or _is_code(line)]
    if len(places) < _LEAST_PASTED_LINES:
        return prompt, ""
    start, end = places[0], places[-1] + 1
    return "\n".join(lines[:start] + lines[end:]), "\n".join(lines[start:end])


def _is_code(line: str) -> bool:
    return 4 * len(re.findall(r"[!-@\[-`{-~]", line)) > len(line)


@cache
def _table() -> dict[str, float]:
    with open(os.path.join(os.path.dirname(__file__), "everyday.txt"), encoding="ascii") as table:
        return {term: n / 10 or _COMMONEST for n, line in enumerate(table) for term in line.split()}
