"""Every figure that cognition uses. A namespace keeps its own copy."""

from memory_protocol.model._value import value

__all__ = ["HalfLives", "KindImportance", "Policy", "SectorModifiers"]


@value
class HalfLives:
    """Days until an unused `project` record is half as salient, by sector."""

    episodic: float = 46
    semantic: float = 139
    procedural: float = 87
    emotional: float = 35
    reflective: float = 693


@value
class SectorModifiers:
    """What a sector adds to the importance of a record that has a kind."""

    episodic: float = 0.10
    semantic: float = 0.0
    procedural: float = -0.10
    emotional: float = 0.0
    reflective: float = 0.0


@value
class KindImportance:
    """The importance that each kind starts from."""

    insight: float = 0.90
    decision: float = 0.85
    goal: float = 0.80
    experience: float = 0.75
    learning: float = 0.70
    relationship: float = 0.70
    preference: float = 0.60
    observation: float = 0.40


@value
class Policy:
    """How memory fades, strengthens, connects and consolidates."""

    half_life_days: HalfLives = HalfLives()
    lasting_factor: float = 4
    """How many times longer `user`, `feedback` and `reference` records last."""
    ladder_days: tuple[float, ...] = (35, 46, 87, 139, 184, 346, 556, 693, 1386, 2772)
    """The half-lives that spaced use climbs through."""

    default_importance: float = 0.75
    kind_importance: KindImportance = KindImportance()
    sector_modifiers: SectorModifiers = SectorModifiers()
    superseded_factor: float = 0.3
    archived_project_factor: float = 0.5

    use_gain: float = 0.5
    """The share of salience's gap to 1 that a use closes."""
    repeat_hours: float = 1
    """Uses closer together than this count once."""
    spacing_hours: float = 24
    """A use this long after the previous one is spaced, and lengthens the half-life."""
    rungs_per_use: int = 1
    procedural_rungs_per_use: int = 2

    max_hops: int = 3
    hop_loss: float = 0.2
    waypoint_similarity: float = 0.75
    burst_gap_minutes: float = 30

    working_items: int = 100
    partition_size: int = 10_000
    crystal_episodes: int = 3
    """This many related episodes make a lesson."""
    crystal_uses: int = 5
    """So does one episode that was used this often."""
    archive_below: float = 0.05
