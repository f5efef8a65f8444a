"""The same notes in one store and dealt out over four mounts: evidence recall, and the hook's time.

Three mounts are folders, and the fourth is the history database.
"""

import argparse
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from corpora import Corpus, notes
from hook import timed

from memory_protocol import Memory

FOLDERS = ("own", "agent", "vault")


def home_with(root: Path, corpus: Corpus, mounts: int) -> Path:
    assert corpus.folder
    files = sorted(path for path in corpus.folder.rglob("*.md") if path.name != "MEMORY.md")
    folders = [root / f"share-{number}" for number in range(mounts)]
    for number, file in enumerate(files):
        folders[number % mounts].mkdir(parents=True, exist_ok=True)
        shutil.copy2(file, folders[number % mounts])
    lines = [f"{name} = '{folder}'" for name, folder in zip(FOLDERS, folders, strict=False)]
    os.environ["MEMP_HOME"] = str(root)
    if mounts > len(FOLDERS):
        lines.append(f"history = '{(url := f'sqlite:{root}/history.db')}'")
        with Memory.open(folders[-1]) as source, Memory.open(url) as history:
            history.load(source.export())
    (root / "config.toml").write_text("\n".join(["[mounts]", *lines]), encoding="utf-8")
    return root


def evidence_recall(home: Path, corpus: Corpus) -> list[float]:
    os.environ["MEMP_HOME"] = str(home)
    shares = []
    with Memory.open() as memory:
        for question in filter(lambda question: question["evidence"], corpus.questions):
            found = memory.recall(question["text"], token_budget=corpus.budget).records
            ids = {record.id for record in found}
            shares.append(statistics.mean(id in ids for id in question["evidence"]))
    return shares


def hook_time(home: Path, prompt: str) -> float:
    os.environ["MEMP_HOME"] = str(home)
    return timed([str(Path(sys.executable).with_name("memp")), "hook", "--deadline=600"], prompt)[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public test data")
    shares: dict[int, list[float]] = {1: [], 4: []}
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(MEMP_PROJECT="shop", MEMP_STORE="", PYTHONDONTWRITEBYTECODE="")
        for corpus in notes(parser.parse_args().data):
            homes = {n: home_with(Path(scratch, f"{corpus.name}-{n}"), corpus, n) for n in shares}
            for count, home in homes.items():
                shares[count] += evidence_recall(home, corpus)
            with Memory.open() as memory:
                prompts = [record.summary for record in memory.list() if record.summary][:15]
            ratios += [hook_time(homes[4], p) / hook_time(homes[1], p) for p in prompts]
    for count, found in shares.items():
        print(f"evidence recall with {count} mounted: {statistics.mean(found):.3f}")
    print(f"the hook's CPU time, 4 against 1: {statistics.median(ratios):.2f}")


if __name__ == "__main__":
    main()
