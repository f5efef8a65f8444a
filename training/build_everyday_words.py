"""Rebuild `memory_protocol/_engine/recall/everyday.txt`: `python training/build_everyday_words.py`.

It estimates how often each word comes up in programmers' talk, from the comments in Python's own
library, the change logs under /usr/share/doc, and the order of MiniLM's vocabulary, which is that
of frequency in general English. Only the counts are kept, and no benchmark's text takes part.
"""

import gzip
import json
import re
import sysconfig
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from math import log
from pathlib import Path

from memory_protocol._engine.semantic.download import TOKENIZER, model_folder
from memory_protocol.rules._terms import index_terms

TABLE = Path(__file__).parents[1] / "memory_protocol" / "_engine" / "recall" / "everyday.txt"
COMMON, RARE = 3e-3, 5e-5
PLAIN_WORD = re.compile(r"(?<![\w./<@-])[A-Za-z][a-z]+(?![\w/@>-]|\.\w)")


def comments() -> Iterator[str]:
    for path in Path(sysconfig.get_path("stdlib")).rglob("*.py"):
        if "site-packages" not in path.parts:
            yield " ".join(re.findall(r"# (.*)", path.read_text("utf-8", errors="ignore")))


def change_logs() -> set[str]:
    paths = (
        p for name in ("changelog", "NEWS") for p in Path("/usr/share/doc").glob(f"*/{name}.gz")
    )
    return {gzip.decompress(path.read_bytes())[:60_000].decode(errors="ignore") for path in paths}


def frequencies(texts: Iterable[str]) -> Counter[str]:
    """The mean over the texts, with caps so that no text's own subject counts as everyday."""
    found: Counter[str] = Counter()
    for text in texts:
        counts = Counter(index_terms(" ".join(PLAIN_WORD.findall(text))))
        if (length := counts.total()) >= 500:
            for term, count in counts.items():
                found[term] += min(1, length / 3000) * min(count / length, 0.01)
    return found


def general_english() -> Counter[str]:
    vocabulary = json.loads(TOKENIZER.read(model_folder()))["model"]["vocab"]
    words = sorted((w for w in vocabulary if re.fullmatch("[a-z]{2,}", w)), key=vocabulary.get)
    found: Counter[str] = Counter()
    for rank, word in enumerate(words):
        for term in index_terms(word):
            found[term] += 1 / (rank + 50)
    return found


def main() -> None:
    mixed: Counter[str] = Counter()
    for share, found in (
        (0.5, frequencies(comments())),
        (0.3, frequencies(change_logs())),
        (0.2, general_english()),
    ):
        total = found.total()
        mixed.update({term: share * value / total for term, value in found.items()})
    by_tenths = defaultdict(list)
    for term in sorted(term for term in mixed if term.isalpha()):
        by_tenths[max(0, round(10 * log(COMMON / mixed[term]) / log(COMMON / RARE)))].append(term)
    lines = (" ".join(by_tenths[tenths]) + "\n" for tenths in range(10))
    TABLE.write_text("".join(lines), encoding="ascii", newline="\n")


if __name__ == "__main__":
    main()
