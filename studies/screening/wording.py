"""Moments, in a researcher's words."""

from dataclasses import dataclass

from processing.screening.curves import Measure
from processing.screening.moments import Moment, MomentKind

_SIDES = {"valence": ("unpleasant", "pleasant"), "arousal": ("calming", "arousing")}
KINDS = {
    MomentKind.PEAK: "Peaks",
    MomentKind.TURN: "Turns",
    MomentKind.AGREEMENT: "Agreement",
    MomentKind.DIFFERENCE: "Differences",
}


@dataclass(frozen=True)
class WordedMoment:
    moment: Moment
    title: str
    detail: str
    symbol: str

    @property
    def family(self) -> MomentKind:
        """Which of KINDS it is listed under."""
        return MomentKind.PEAK if self.moment.kind is MomentKind.EXTREME else self.moment.kind

    @property
    def is_span(self) -> bool:
        return self.moment.end_s > self.moment.start_s

    @property
    def p_text(self) -> str:
        p_value, sign = self.moment.p_value, "≤" if self.is_span else "="
        return f"p {sign} {p_value:.{3 if p_value < 0.1 else 2}f}"

    @property
    def tone(self) -> str:
        return self.moment.measure if self.moment.measure in _SIDES else ""


def told(moment: Moment, measure: Measure, compared: str = "Groups") -> WordedMoment:
    up, size, label = moment.size > 0, abs(moment.size), measure.label
    amount = f"{size:.1f}" if size >= 1 else f"{size:.2f}"
    match moment.kind:
        case MomentKind.PEAK:
            detail = f"by {amount}"
            return WordedMoment(
                moment, f"{label} {'peaks' if up else 'dips'}", detail, "▲" if up else "▼"
            )
        case MomentKind.EXTREME:
            title = f"{label} is {'highest' if up else 'lowest'}"
            return WordedMoment(moment, title, f"{amount} from its mean", "▲" if up else "▼")
        case MomentKind.TURN:
            title = f"{label} turns {'up' if up else 'down'}"
            return WordedMoment(moment, title, f"by {amount}", "↗" if up else "↘")
        case MomentKind.AGREEMENT:
            side = _SIDES.get(measure.name, (f"low {measure.name}", f"high {measure.name}"))[up]
            detail = f"{size:.0%} {'above' if up else 'below'} neutral"
            return WordedMoment(moment, f"People agree: {side}", detail, "=")
        case MomentKind.DIFFERENCE:
            detail = f"“{moment.groups[0]}” is {amount} above “{moment.groups[1]}”"
            return WordedMoment(moment, f"{compared} differ in {measure.name}", detail, "≠")
