"""Numbers and tests as APA style writes them."""

import math
from collections.abc import Iterable, Sequence

from processing.inference.anova import Effect
from processing.inference.contrasts import Contrast
from processing.inference.correlations import Correlation

ALPHA = 0.05


def fixed(value: float, decimals: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:z,.{decimals}f}".replace("-", "−")


def bounded(value: float, decimals: int = 2) -> str:
    """Without the leading zero, for what cannot pass 1."""
    return fixed(value, decimals).replace("0.", ".", 1)


def decimals_for(values: Iterable[float]) -> int:
    """Two, or as many as show two digits of the largest."""
    largest = max((abs(each) for each in values if math.isfinite(each)), default=0)
    return max(2, 1 - math.floor(math.log10(largest))) if largest > 1e-12 else 2


def degrees(df: float) -> str:
    return "–" if math.isnan(df) else f"{df:.2f}".removesuffix(".00")


def p_value(p: float) -> str:
    """One just under the level keeps enough digits to be seen to lie under it."""
    if p < 0.001 or p > 0.999:
        return "< .001" if p < 0.001 else "> .999"
    return bounded(math.floor(p * 1e4) / 1e4, 4) if ALPHA - 0.0005 <= p < ALPHA else bounded(p, 3)


def p_text(p: float, name: str = "p") -> str:
    value = p_value(p)
    return f"{name} {value}" if value[0] in "<>" else f"{name} = {value}"


def interval(low: float, high: float, decimals: int) -> str:
    return "–" if math.isnan(low) else f"[{fixed(low, decimals)}, {fixed(high, decimals)}]"


def f_text(effect: Effect) -> str:
    text = (
        f"F({degrees(effect.df1)}, {degrees(effect.df2)}) = {fixed(effect.f)}, {p_text(effect.p)}"
    )
    if effect.ges is None:
        return text
    return f"{text}, η²G {'< .01' if effect.ges < 0.005 else '= ' + bounded(effect.ges)}"


def t_text(test: Contrast, family: Sequence[Contrast], unit: str, sign: int = 1) -> str:
    """`sign` -1 turns the difference round."""
    low, high = sorted([sign * test.low, sign * test.high])
    decimals = decimals_for((each.high - each.low) / 2 for each in family)
    p = p_text(test.p_adjusted, "Holm-adjusted p" if len(family) > 1 else "p")
    return (
        f"{fixed(sign * test.estimate, decimals)}{f' {unit}' * bool(unit)}, "
        f"95% CI {interval(low, high, decimals)}, "
        f"t({degrees(test.df)}) = {fixed(sign * test.t)}, {p}, "
        f"{test.effect_size_name} = {fixed(sign * test.effect_size)}"
    )


def r_interval(found: Correlation) -> str:
    return "–" if math.isnan(found.low) else f"[{bounded(found.low)}, {bounded(found.high)}]"
