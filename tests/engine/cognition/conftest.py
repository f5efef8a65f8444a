from datetime import timedelta

import pytest


@pytest.fixture
def deploys():
    """Four differently worded tellings of one kind of failure."""
    return [
        "deploy failed: migration timed out on the orders table",
        "Friday's deploy broke because the migration lock timed out",
        "rolled back the deploy after the migration hung",
        "The migration stalled on an index build, so tonight's deployment was aborted",
    ]


@pytest.fixture
def noise():
    """Events with nothing in common but filler."""
    return [
        "Had a meeting today about the office plants",
        "Had a meeting today about hiring a designer",
        "Had a meeting today about the tax return",
        "Yesterday the team decided to try a standing desk",
        "Yesterday the team decided to try Kotlin",
        "Yesterday the team decided to try the Thai place",
        "The user asked about invoices again this morning",
        "The user asked about dark mode again this morning",
        "The user asked about keyboard shortcuts again this morning",
        "The printer broke on Monday",
        "Priya's laptop crashed on Monday",
        "The coffee machine failed on Monday",
        "Wrote the deploy checklist for new starters",
        "Watched a film on bird migration",
        "Heute haben wir mit der Bank gesprochen und es ist gut",
        "Heute haben wir mit der Katze gespielt und es ist spät",
        "Heute haben wir mit der Bahn Pech und es ist kalt",
    ]


@pytest.fixture
def happen(clock):
    """Record each text as an episode, some time after the last. Returns the ids."""

    def happen(memory, texts, apart=timedelta(hours=2), **fields):
        ids = []
        for text in texts:
            clock.now += apart
            ids.append(
                memory.record(text, **{"type": "project", "sector": "episodic", **fields}).id
            )
        return ids

    return happen


@pytest.fixture
def lessons():
    return lambda memory: [record for record in memory.list() if record.sources]
