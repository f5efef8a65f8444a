"""A date with no time is kept as midnight UTC, and is that day in every zone."""

from datetime import UTC, date, datetime, tzinfo

from memory_protocol.rules._salience import SECONDS_A_DAY


def is_whole_day(seconds: float) -> bool:
    return seconds % SECONDS_A_DAY == 0


def day_of(moment: datetime, zone: tzinfo | None = None) -> date:
    """The day that `moment` falls on in `zone`, which is by default this machine's."""
    try:
        return moment.astimezone(UTC if is_whole_day(moment.timestamp()) else zone).date()
    except (OverflowError, ValueError, OSError):  # Near the year 1 or 9999.
        return moment.date()
