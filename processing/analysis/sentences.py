"""One measure's tests as a paragraph for a Results section."""

import math
from collections.abc import Iterator, Sequence

from processing.analysis.apa import ALPHA, f_text, p_text, t_text
from processing.analysis.measure_tests import MeasureTests
from processing.inference.anova import Effect
from processing.inference.contrasts import Contrast
from processing.inference.mixed import has_several_stimuli
from processing.wording import capitalised, listed

_ALL_TOLD = 3  # of more tests than this, only the significant ones are
_MOST_TOLD = 6
_MOST_NAMED = 8  # of the effects among every measure's


def term_words(term: str) -> str:
    return term.replace("_", " ").replace(":", " × ")


def paragraph(tested: MeasureTests) -> str:
    return " ".join(_sentences(tested))


def screen_paragraph(clear: Sequence[tuple[str, Effect, float]], tests: int, measures: int) -> str:
    """`clear` has each significant effect with its measure and its q, the clearest first."""
    family = f"{tests:,} tests on {measures:,} measures"
    sentences = [
        f"Of {family if tests > measures else f'the {measures:,} measures tested'}, "
        f"{len(clear) or 'none'} {'were' if len(clear) > 1 else 'was'} significant at a false "
        "discovery rate of 5%."
    ]
    told: dict[str, list[str]] = {}
    for words, effect, q in clear[:_MOST_NAMED]:
        told.setdefault(_term(effect), []).append(f"{words}, {f_text(effect)}, {p_text(q, 'q')}")
    how = "clearest" if len(clear) > _MOST_NAMED else "significant"
    sentences += [f"The {term} was {how} for {'; for '.join(own)}." for term, own in told.items()]
    return " ".join(sentences)


def _sentences(tested: MeasureTests) -> Iterator[str]:
    words, factors = tested.scores.quantity.words, {f.name for f in tested.design.factors}
    subject = words if tested.scores.difference is None else f"the change in {words}"
    unit = _unit(tested)
    for effect in tested.effects:
        yield capitalised(_effect(effect, subject, effect.term in factors))
        subject = "it"
        if effect.p < ALPHA:
            yield from _pairs(
                [each for each in tested.contrasts if each.factor == effect.term], unit
            )
        if effect.p < ALPHA and effect.term == ":".join(f.name for f in tested.design.factors):
            first = (tested.design.within or tested.design.factors)[0].name
            yield from _pairs(
                [each for each in tested.simple_contrasts if each.factor == first], unit
            )
    if tested.mixed:
        people = f"all {tested.mixed.participants:,} " * (not tested.design.complete.all())
        over = f"{people}people" + " and stimuli" * has_several_stimuli(tested.design)
        told = (
            f"the {_term(effect)} {'was' if effect.p < ALPHA else 'was not'} significant, "
            f"{f_text(effect)}"
            for effect in tested.mixed.effects
        )
        of = "" if tested.effects else f" of {subject}"
        yield f"In a mixed model{of} over {over}, {'; '.join(told)}."
    # Beside contrasts of ratios, a bare M would be read as a ratio too.
    estimate = "untransformed difference" if tested.baseline_tests_difference else "M"
    yield from _from_baseline(tested.against_baseline, words, estimate, unit)


def _unit(tested: MeasureTests) -> str:
    """Of a difference. A rating, a count and a ratio have none, and “%” would read as a ratio."""
    unit = tested.scores.unit.removeprefix("change in ")
    physical = tested.scores.quantity.channel and tested.settings.change == "difference"
    return unit if physical and unit not in ("change", "count", "%") else ""


def _term(effect: Effect) -> str:
    words = term_words(effect.term)
    return f"{words} interaction" if ":" in effect.term else f"effect of {words}"


def _effect(effect: Effect, subject: str, is_factor: bool) -> str:
    clear = effect.p < ALPHA
    if is_factor:
        verb = "differed" if clear else "did not differ significantly"
        return f"{subject} {verb} by {term_words(effect.term)}, {f_text(effect)}."
    return f"the {_term(effect)} was {'' if clear else 'not '}significant, {f_text(effect)}."


def _told(family: Sequence[Contrast]) -> list[Contrast]:
    tests = [each for each in family if not math.isnan(each.p)]
    clear = [each for each in tests if each.p_adjusted < ALPHA]
    return tests if len(tests) <= _ALL_TOLD else clear


def _pairs(family: Sequence[Contrast], unit: str) -> Iterator[str]:
    told = _told(family)
    if len(told) > _MOST_TOLD:
        yield f"After Holm's adjustment, {len(told)} of the {len(family)} pairs differed."
        return
    for test in sorted(told, key=lambda each: each.p_adjusted >= ALPHA):
        sign = 1 if test.estimate >= 0 else -1
        higher, lower = (test.a, test.b)[::sign]
        how = "higher" if test.p_adjusted < ALPHA else "not significantly higher"
        yield (
            f"{f'In {test.at}, it' if test.at else 'It'} was {how} for {higher} than for {lower}, "
            f"difference = {t_text(test, family, unit, sign)}."
        )
    if len(told) < len(family):
        yield f"No {'other ' * bool(told)}pair differed significantly after Holm's adjustment."


def _from_baseline(
    family: Sequence[Contrast], words: str, estimate: str, unit: str
) -> Iterator[str]:
    clear = [each for each in family if each.p_adjusted < ALPHA]
    if len(clear) > _MOST_TOLD:
        yield (
            f"{capitalised(words)} moved from its baseline in {len(clear)} of {len(family)} cells."
        )
        return
    for test in clear if len(family) > 1 else _told(family):
        moved = "rose above" if test.estimate > 0 else "fell below"
        verb = moved if test in clear else "did not differ significantly from"
        subject = f"For {test.a}, it" if test.a else capitalised(words)
        yield f"{subject} {verb} its baseline, {estimate} = {t_text(test, family, unit)}."
    rest = [each.a for each in family if each.p_adjusted >= ALPHA]
    if rest and len(family) > 1:
        cells = listed(rest) if len(rest) <= _ALL_TOLD else "the other cells tested"
        where = f"for {cells}" if len(rest) < len(family) else "anywhere"
        yield f"It did not differ significantly from its baseline {where}."
