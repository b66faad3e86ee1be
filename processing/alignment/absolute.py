"""Placing a recording by the date and time in its header."""

from datetime import UTC, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from processing.errors import InputError
from processing.signals import Span

_HOUR_S = 3600


def localise(moment: datetime, zone: str | None, near: datetime | None = None) -> datetime:
    """`moment` in UTC. Without a zone of its own it is read as a wall clock in `zone`.

    When the clocks go back, an hour comes twice: the one closer to `near` is taken.
    """
    if moment.tzinfo is not None:
        return moment.astimezone(UTC)
    shown = f"{moment:%Y-%m-%d %H:%M:%S}"
    if not zone:
        raise InputError(f"The time {shown} has no time zone. Set the study's time zone.")
    first, second = (
        moment.replace(tzinfo=_zone(zone), fold=fold).astimezone(UTC) for fold in (0, 1)
    )
    if first > second:
        raise InputError(
            f"The time {shown} did not occur in {zone}: the clocks went forward that night. "
            "Check the study's time zone, or place the recording by markers or by hand."
        )
    if first == second:
        return first
    if near is None:
        raise InputError(
            f"The time {shown} came twice in {zone}: the clocks went back that night. "
            "Give it with its UTC offset, or place the recording by markers or by hand."
        )
    return min(first, second, key=lambda candidate: abs(candidate - near))


def offset_by_clock(started_at: datetime, visit_started_at: datetime, zone: str | None) -> float:
    """Where a file that starts at `started_at` falls on the visit clock."""
    origin = localise(visit_started_at, zone)
    return (localise(started_at, zone, near=origin) - origin).total_seconds()


def explain_overlap(
    recording: Span, trials: Span, zone: str | None = None, at: datetime | None = None
) -> str | None:
    """Why a recording and its trials, both on the visit clock, miss each other. None: they meet.

    `zone` and `at`, the study's time zone and the visit's start, let it name a mix-up with UTC.
    """
    gap_s = max(recording[0] - trials[1], trials[0] - recording[1])
    if gap_s < 0:
        return None
    late = recording[0] >= trials[1]
    place = (
        "starts {} after the last trial ends" if late else "ends {} before the first trial starts"
    )
    fact = (
        f"The recording and the trials do not overlap: the recording {place.format(_spell(gap_s))}."
    )
    for slip_s, cause in _slips(zone, at):
        shift_s = -slip_s if late else slip_s
        shared_s = min(recording[1] + shift_s, trials[1]) - max(recording[0] + shift_s, trials[0])
        if shared_s >= 0.9 * min(recording[1] - recording[0], trials[1] - trials[0]):
            move = f"{_spell(slip_s)} {'earlier' if late else 'later'}"
            return f"{fact} It would fit if moved {move}: {cause}. Check that, then move it."
    return f"{fact} Check that it belongs to this visit, or place it by markers or by hand."


def _slips(zone: str | None, at: datetime | None) -> list[tuple[float, str]]:
    """Ways in which a clock is set wrongly, the likeliest first."""
    slips: list[tuple[float, str]] = []
    if zone and at and (offset := at.astimezone(_zone(zone)).utcoffset()):
        slips.append((abs(offset.total_seconds()), f"one clock may be in UTC and one in {zone}"))
    slips.append((12 * _HOUR_S, "a.m. and p.m. may be swapped"))
    slips.append((24 * _HOUR_S, "the date may be one day off"))
    slips.append(
        (_HOUR_S, "one clock may have missed daylight saving, or be in the next time zone")
    )
    hours = [*range(2, 15), 3.5, 4.5, 5.5, 5.75, 6.5, 9.5, 10.5]
    return slips + [(count * _HOUR_S, "one clock may be in another time zone") for count in hours]


def _zone(name: str) -> tzinfo:
    """By its name, or by a fixed offset such as +01:00."""
    try:
        if name.startswith(("+", "-")):
            return datetime.strptime(name, "%z").tzinfo or UTC
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"“{name}” is not a time zone. Use a name like Europe/Dublin.") from None


def _spell(seconds: float) -> str:
    span = timedelta(seconds=round(seconds))
    hours, rest = divmod(span.seconds, _HOUR_S)
    parts = zip((span.days, hours, *divmod(rest, 60)), ("d", "h", "min", "s"), strict=True)
    return " ".join([f"{count} {unit}" for count, unit in parts if count][:2]) or "0 s"
