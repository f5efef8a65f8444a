"""Draw docs/guides/salience.png from what a real store reports under the default policy."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from matplotlib.figure import Figure

from memory_protocol import Memory
from memory_protocol.model import Policy, Sector

PICTURE = Path(__file__).parents[1] / "docs" / "guides" / "salience.png"
DAYS = 365
USED_ON = (46, 130)


def saliences(sector: Sector, used_on: tuple[int, ...] = ()) -> list[float]:
    now = [datetime(2026, 1, 1, tzinfo=UTC)]
    with Memory.open("memory:", project="plot", clock=lambda: now[0]) as memory:
        id = memory.record("A note", type="project", sector=sector).id
        values = []
        for day in range(DAYS + 1):
            values.append((memory.reinforce if day in used_on else memory.get)(id).salience)
            now[0] += timedelta(1)
    return values


def main() -> None:
    policy = Policy()
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    unused, used = figure.add_subplot(1, 2, 1), figure.add_subplot(1, 2, 2)
    for sector in Sector:
        label = f"{sector}, {getattr(policy.half_life_days, sector)} days"
        unused.plot(saliences(sector), label=label)
    used.plot(saliences(Sector.EPISODIC), "C0", label="never used")
    label = f"used on days {' and '.join(map(str, USED_ON))}"
    used.plot(saliences(Sector.EPISODIC, USED_ON), "black", label=label)
    for axes, title in ((unused, "Unused, by sector and half-life"), (used, "An episode")):
        axes.axhspan(0, policy.archive_below, color="0.88", label="archived by sleep")
        axes.set(title=title, xlabel="days", ylabel="salience", xlim=(0, DAYS), ylim=(0, 1))
        axes.spines[["top", "right"]].set_visible(False)
    unused.legend(frameon=False, fontsize=8, loc="center right", bbox_to_anchor=(1, 0.5))
    used.legend(frameon=False, fontsize=8, loc="upper right")
    figure.savefig(PICTURE, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    main()
