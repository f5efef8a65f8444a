"""How many planted problems `doctor` finds, how much else it reports, and how its time grows.

The sound records are distinct sentences of the documentation pages in the data. The problems are
made from other such sentences, by the edits that people make.
"""

import argparse
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import cycle
from pathlib import Path

from corpora import Row, read_rows

from memory_protocol import Memory
from memory_protocol._client.doctor import Problem, examine

NOW = datetime.now(UTC)
KINDS = [kind for kind in Problem if kind != Problem.UNREADABLE]
PLANTED = 100


def sentences(data: Path) -> list[str]:
    pages = (row["content"] for row in read_rows(data / "long-notes" / "aws-records.jsonl"))
    text = "\n".join(pages).replace("\\", "")
    found = list(dict.fromkeys(re.findall(r"(?m)(?:^|(?<=\. ))[A-Z][\w ,'-]{45,220}\.", text)))
    random.Random(0).shuffle(found)
    return found


def note(id: str, content: str, days_old: int = 20, **more: object) -> Row:
    at = NOW - timedelta(days=days_old)
    return {"id": id, "type": "project", "content": content, "created_at": str(at), **more}


def problem(kind: str, id: str, text: str, chance: random.Random) -> Iterator[Row]:
    words = text.rstrip(".").split()
    if kind == "duplicate":
        dropped = " ".join(words[:-1])
        yield note(f"{id}-too", chance.choice([text.upper(), f"Note: {text}", dropped]), 5)
    elif kind == "contradiction":
        start = " ".join(words)
        was, now = chance.choice([("30 days", "90 days"), ("Ohio", "Dublin"), ("use", "no use")])
        text = f"{start} for {was}."
        yield note(f"{id}-too", f"{start} for {now}.", 5)
    tails = {
        "dangling-link": f" See [[lost-{id}]].",
        "missing-file": f" It is in src/{id}.py.",
        "oversized": "".join(f"\n\nStep {n} of {id} is to check part {n}." for n in range(900)),
        "secret": f" The token is ghp_{''.join(chance.choices('abcXYZ123', k=36))}",
    }
    more = {"expires_at": str(NOW - timedelta(days=1))} if kind == "expired" else {}
    yield note(id, text + tails.get(kind, ""), 800 if kind == "unused" else 20, **more)


def run(data: Path, size: int) -> float:
    chance, texts = random.Random(1), sentences(data)
    spare, sound = texts[:PLANTED], texts[PLANTED:]
    planted = {f"p{n}": kind for n, kind in zip(range(PLANTED), cycle(KINDS))}
    records = [
        r
        for (id, k), t in zip(planted.items(), spare, strict=True)
        for r in problem(k, id, t, chance)
    ]
    records += (
        note(f"n{n}", " ".join(chance.sample(sound, 2))) for n in range(size - len(records))
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(f"sqlite:{folder}/db", project=Path(folder)) as memory,
    ):
        Path(folder, "src").mkdir()
        memory.load(records)
        started = time.process_time()
        findings = examine(memory, directory=Path(folder))
        seconds = time.process_time() - started
    found = {id for f in findings for id in f.ids if planted.get(id) == f.kind}
    others = Counter(f.kind.value for f in findings if not planted.keys() & set(f.ids))
    missed = Counter(kind.value for id, kind in planted.items() if id not in found)
    print(f"{size:,} records: found {len(found)} in {seconds:.1f} s of CPU")
    print(f"  missed {dict(missed)}; also reported {dict(others)}")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--records", type=int, default=5000)
    given = parser.parse_args()
    small, large = (run(given.data, size) for size in (given.records, 10 * given.records))
    print(f"Ten times the records: {large / small:.1f} times the time")


if __name__ == "__main__":
    main()
