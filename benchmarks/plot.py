"""Draws docs/images/figures.svg from two benchmarks' output: `plot.py RECALL.json SPEED.json`."""

import json
import sys
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "figures.svg"
OURS, OURS_WITH_MODEL, PEER, OTHER_PEER = "#5fb0a8", "#1b6b66", "#c9c9c9", "#8f8f8f"
DATA_SETS = ("conversations", "shuffled", "notes")
METHODS = (
    ("BM25", "no model", "BM25", PEER),
    ("vectors alone", "semantic", "vectors alone", OTHER_PEER),
    ("ours", "no model", "recall", OURS),
    ("ours with vectors", "semantic", "recall", OURS_WITH_MODEL),
)


def main(recall_file: str, speed_file: str) -> None:
    recall, speed = (json.loads(Path(file).read_text()) for file in (recall_file, speed_file))
    rcParams.update({"svg.hashsalt": "figures", "svg.fonttype": "none", "font.size": 9})
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    quality, time = figure.subplots(1, 2)
    for offset, (label, mode, column, colour) in enumerate(METHODS):
        heights = [recall[f"{name}, {mode}"][column] for name in DATA_SETS]
        places = [place + (offset - 1.5) / 4.6 for place in range(len(DATA_SETS))]
        quality.bar_label(
            quality.bar(places, heights, 0.21, label=label, color=colour), fmt="%.2f", size=8
        )
    quality.set(title="Evidence recall (higher is better)", ylim=(0, 1.12), yticks=[0, 0.5, 1])
    quality.set_xticks(range(len(DATA_SETS)), DATA_SETS)
    quality.legend(ncols=4, frameon=False, loc="upper center", columnspacing=1, handlelength=1)

    names, medians = zip(*sorted(speed["recall"].items(), key=lambda row: -row[1]), strict=True)
    colours = [{"ours": OURS, "ours with vectors": OURS_WITH_MODEL}.get(n, PEER) for n in names]
    time.bar_label(time.barh(names, medians, color=colours), fmt="%.1f", padding=2)
    time.set(title="One query of 10,000 records, ms (lower is better)")
    for axes in (quality, time):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(PICTURE, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
