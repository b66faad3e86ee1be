"""Moments, in a researcher's words."""

from dataclasses import dataclass

from processing.screening.curves import Measure
from processing.screening.moments import Kind, Moment

_SIDES = {"valence": ("unpleasant", "pleasant"), "arousal": ("calming", "arousing")}
KINDS = {
    Kind.PEAK: "Peaks",
    Kind.TURN: "Turns",
    Kind.AGREEMENT: "Agreement",
    Kind.DIFFERENCE: "Differences",
}


@dataclass(frozen=True)
class Told:
    moment: Moment
    title: str
    detail: str
    symbol: str

    @property
    def family(self) -> Kind:
        """Which of KINDS it is listed under."""
        return Kind.PEAK if self.moment.kind is Kind.EXTREME else self.moment.kind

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


def told(moment: Moment, measure: Measure) -> Told:
    up, size, label = moment.size > 0, abs(moment.size), measure.label
    amount = f"{size:.1f}" if size >= 1 else f"{size:.2f}"
    match moment.kind:
        case Kind.PEAK:
            detail = f"by {amount}"
            return Told(moment, f"{label} {'peaks' if up else 'dips'}", detail, "▲" if up else "▼")
        case Kind.EXTREME:
            title = f"{label} is {'highest' if up else 'lowest'}"
            return Told(moment, title, f"{amount} from its mean", "▲" if up else "▼")
        case Kind.TURN:
            title = f"{label} turns {'up' if up else 'down'}"
            return Told(moment, title, f"by {amount}", "↗" if up else "↘")
        case Kind.AGREEMENT:
            side = _SIDES.get(measure.name, (f"low {measure.name}", f"high {measure.name}"))[up]
            detail = f"{size:.0%} {'above' if up else 'below'} neutral"
            return Told(moment, f"People agree: {side}", detail, "=")
        case Kind.DIFFERENCE:
            detail = f"“{moment.groups[0]}” is {amount} above “{moment.groups[1]}”"
            return Told(moment, f"Groups differ in {measure.name}", detail, "≠")
