"""One measure's tests as tables in APA style."""

from collections.abc import Iterable, Iterator, Sequence

from processing.analysis import apa
from processing.analysis.measure_tests import MeasureTests
from processing.analysis.sentences import term_words
from processing.findings import Axis, Cell, Table
from processing.inference.anova import Effect
from processing.inference.contrasts import Contrast
from processing.inference.mixed import MixedFit


def apa_table(
    title: str,
    headings: Sequence[str],
    rows: Iterable[Sequence[Cell]],
    note: str = "",
    words: int = 1,
) -> Table:
    """The first `words` columns are names, and the rest numbers, which may be written out."""
    columns = [
        Axis(label=label, format="text" if place < words else "number")
        for place, label in enumerate(headings)
    ]
    return Table(title=title, note=note, columns=columns, rows=[list(row) for row in rows])


def effect_cells(effect: Effect) -> list[Cell]:
    df = f"{apa.degrees(effect.df1)}, {apa.degrees(effect.df2)}"
    return [term_words(effect.term), apa.fixed(effect.f), df, apa.p_value(effect.p)]


def tables_of(tested: MeasureTests) -> Iterator[Table]:
    design = tested.design
    if tested.effects:
        places = (f"{f.name} {'within' if f.within else 'between'} people" for f in design.factors)
        corrected = any(each.epsilon for each in tested.effects)
        yield apa_table(
            "ANOVA: for these stimuli",
            ["Effect", "F", "df", "p", "η²G"],
            ([*effect_cells(each), apa.bounded(each.ges or 0, 3)] for each in tested.effects),
            f"{tested.participants:,} people's means; {', '.join(places)}."
            + " Degrees of freedom have the Greenhouse-Geisser correction." * corrected,
        )
    if tested.mixed:
        yield _mixed_table(tested.mixed)
    in_units = "the difference from the baseline" if tested.baseline_tests_difference else ""
    for title, family, unit in (
        ("Contrasts", tested.contrasts, tested.scores.unit),
        ("Contrasts at each level", tested.simple_contrasts, tested.scores.unit),
        ("Against the baseline", tested.against_baseline, in_units or tested.scores.unit),
    ):
        if family:
            yield _contrast_table(title, family, unit)
    if tested.ranks:
        yield apa_table(
            "Check by ranks",
            ["Effect", "Test", "χ² or V", "df", "p"],
            (
                [term_words(t.factor), t.test, apa.fixed(t.statistic), t.df, apa.p_value(t.p)]
                for t in tested.ranks
            ),
            "Outliers sway these less. If they disagree with the ANOVA, look at the dots.",
            words=2,
        )


def _mixed_table(fit: MixedFit) -> Table:
    decimals = apa.decimals_for(fit.deviations.values())
    spreads = (f"{term_words(k)} {apa.fixed(sd, decimals)}" for k, sd in fit.deviations.items())
    return apa_table(
        "Mixed model" + ": for stimuli like these" * ("stimulus" in fit.deviations),
        ["Effect", "F", "df", "p"],
        map(effect_cells, fit.effects),
        f"{fit.trials:,} trials of {fit.participants:,} people. SDs: {', '.join(spreads)}."
        + " The fit is singular: an SD of zero drops its term, and the tests stand." * fit.singular,
    )


def _contrast_table(title: str, family: Sequence[Contrast], unit: str) -> Table:
    decimals = apa.decimals_for((each.high - each.low) / 2 for each in family)
    size = " or ".join(dict.fromkeys(each.effect_size_name for each in family))
    return apa_table(
        title,
        ["Comparison", "Estimate", "95% CI", "t", "df", "p", "Holm's p", size],
        (
            [
                (" − ".join(filter(None, [test.a, test.b])) or "All")
                + f" in {test.at}" * bool(test.at),
                apa.fixed(test.estimate, decimals),
                apa.interval(test.low, test.high, decimals),
                apa.fixed(test.t),
                apa.degrees(test.df),
                apa.p_value(test.p),
                apa.p_value(test.p_adjusted),
                apa.fixed(test.effect_size),
            ]
            for test in family
        ),
        f"Unit: {unit}. " * bool(unit) + "Intervals are not adjusted.",
    )
