"""An analysis's methods section: only what was done to this study."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from processing.analysis.background import Background
from processing.analysis.event_scores import EventScores
from processing.analysis.events import Events
from processing.analysis.settings import EventSettings, parse_moment
from processing.features.cleaning_text import cleaning_paragraph
from processing.inference.mixed import random_terms
from processing.screening.permutation import PERMUTATIONS
from processing.wording import capitalised, listed, lowered

if TYPE_CHECKING:
    from processing.analysis.measure_tests import MeasureTests

_MOST_DEFINED = 4
_CHANGES = {
    "difference": "its difference from",
    "ratio": "its ratio to",
    "log-ratio": "the natural logarithm of its ratio to",
    "percent": "its percentage change from",
}


def sample_and_signals(
    events: Events, channels: Sequence[str], background: Background, features: Sequence[str] = ()
) -> dict[str, str]:
    people = len(np.unique(events.people))
    sample = [
        *background.about_the_sample,
        f"{people:,} participant{'s' * (people != 1)} had trials to analyse.",
    ]
    signals = cleaning_paragraph(events.study, channels, features)
    return {"Participants": " ".join(sample)} | ({"Signals": signals} if signals else {})


def measurement(
    events: Events, scores: Sequence[EventScores], settings: EventSettings, background: Background
) -> dict[str, str]:
    channels = list(dict.fromkeys(filter(None, (each.quantity.channel for each in scores))))
    measures = " ".join(_measures(scores, settings))
    keys = [each.quantity.key for each in scores]
    return sample_and_signals(events, channels, background, keys) | {"Measures": measures}


def _measures(scores: Sequence[EventScores], settings: EventSettings) -> Iterator[str]:
    event = "onset" if settings.at_onsets else "event"
    if settings.markers:
        yield f"Events were the markers {listed(f'“{label}”' for label in settings.markers)}."
    if settings.moments:
        places = (f"{at:g} s into {code}" for _, code, at in map(parse_moment, settings.moments))
        yield f"Events were these moments: {listed(places)}."
    if settings.events:
        which = f", of lines and scenes only those with “{settings.words}”" * bool(settings.words)
        kinds = listed(name.replace("-", " ") for name in settings.events)
        yield f"Events were the starts of the videos' {kinds}{which}."
    for name in ("conditions", "stimuli"):
        if chosen := getattr(settings, name):
            yield f"Only these {name} were used: {listed(chosen)}."
    if not all(each.quantity.is_response for each in scores):
        end = "the trial's end" if settings.end_s is None else f"{settings.end_s:g} s"
        whole = (settings.from_s, settings.end_s) == (0, None)
        window = f"from {settings.from_s:g} s to {end}, counted from each {event}"
        yield f"Measures were taken {'over each whole trial' if whole else window}."
    if len(scores) > _MOST_DEFINED:
        yield f"They were {'; '.join(_by_signal(scores))}."
    else:
        yield from map(_definition, scores)
    if any(each.quantity.is_response for each in scores):
        deconvolved = settings.scoring == "deconvolution"
        how = "deconvolution (Benedek & Kaernbach, 2010)" if deconvolved else "trough and peak"
        yield (
            f"Skin conductance responses were found by {how}, and counted if they rose by at least "
            f"{settings.smallest_response_us:g} µS, or more in a noisy recording, and began "
            f"{settings.latency_s[0]:g} to {settings.latency_s[1]:g} s after the {event}."
        )
    if changed := [each for each in scores if each.difference is not None]:
        base = f"the {settings.baseline_s:g} s before the {event}"
        base = base if settings.baseline == "before" else "the visit's rest trials"
        subject = changed[0].quantity.words if len(changed) == 1 else "each feature"
        subject = "each measure" if len(changed) == len(scores) > 1 else subject
        yield capitalised(f"{subject} was expressed as {_CHANGES[settings.change]} that in {base}.")


def _by_signal(scores: Sequence[EventScores]) -> Iterator[str]:
    for signal, group in groupby((each.quantity for each in scores), lambda each: each.signal):
        own = list(group)
        if len(features := [each.feature for each in own if each.feature]) > 1:
            yield f"for {lowered(signal)}, {listed(lowered(each.label) for each in features)}"
        else:
            yield listed(each.words for each in own)


def _definition(scores: EventScores) -> str:
    subject, feature = capitalised(scores.quantity.words), scores.quantity.feature
    if feature is None:
        return f"{subject} was the one value given, or the mean of a continuous rating."
    return f"{subject}: {feature.definition[:1].lower()}{feature.definition[1:]}"


def tests(measures: Sequence["MeasureTests"], screen: bool, over_time: Sequence[str]) -> str:
    """`over_time` names the curves that were compared at each time."""
    sentences = [each for tested in measures for each in _anova(tested)]
    if screen:
        sentences.append(
            "The false discovery rate was held over all effects and measures by Benjamini and "
            "Hochberg's procedure."
        )
    else:
        sentences += [each for tested in measures for each in _further(tested)]
    if over_time:
        sentences.append(
            f"{listed(over_time)} {'were' if over_time[1:] else 'was'} also compared at each time, "
            f"against the largest statistic of each of {PERMUTATIONS:,} permutations of whole "
            "people, with Bonferroni's adjustment for pairs."
        )
    return " ".join([*dict.fromkeys(sentences), "Tests were two-sided, at α = .05."])


def _anova(tested: "MeasureTests") -> Iterator[str]:
    design = tested.design
    if not tested.effects:
        return
    roles = [
        f"{f.name} ({', '.join(f.levels)}) {'within' if f.within else 'between'} people"
        for f in design.factors
    ]
    roles += [f"{name} as a centred covariate" for name in design.covariates]
    yield (
        f"Each person's means entered an ANOVA with {listed(roles)}, using type III sums of "
        "squares."
    )
    if any(each.epsilon for each in tested.effects):
        yield "Degrees of freedom had the Greenhouse-Geisser correction."
    yield "Its effect size is generalised eta squared."


def _further(tested: "MeasureTests") -> Iterator[str]:
    design, events = tested.design, tested.predictors.events
    yield (
        f"For {tested.scores.quantity.words}, {tested.trials:,} of {len(events):,} trials, from "
        f"{tested.participants:,} people, were analysed."
    )
    kinds = {"dz": "paired t tests, with dz", "g": "Welch's t tests, with Hedges' g"}
    if used := [
        kinds[name] for name in dict.fromkeys(c.effect_size_name for c in tested.contrasts)
    ]:
        how = (
            "the ANOVA's marginal means"
            if design.covariates and tested.effects
            else " or ".join(used)
        )
        several = len(tested.contrasts) > len(design.factors) or tested.simple_contrasts
        holm = ", with Holm's adjustment of p values but not of intervals" * bool(several)
        yield f"Pairs were compared by {how}{holm}."
    if tested.against_baseline:
        what = "difference" if tested.baseline_tests_difference else "change"
        holm = ", adjusted by Holm's method" * (len(tested.against_baseline) > 1)
        yield f"The {what} from the baseline was tested by one-sample t tests{holm}."
    if tested.mixed:
        terms = (" by ".join(f.name for f in term) for term in random_terms(design))
        yield (
            f"A linear mixed model of single trials had random intercepts for {listed(terms)}; it "
            "was fitted by REML and tested with Satterthwaite's degrees of freedom."
        )
    if tested.ranks:
        names = dict.fromkeys(f"the {each.test} test" for each in tested.ranks)
        yield f"The check by ranks was {listed(names)}."
    if design.covariates and tested.effects:
        yield "Only the ANOVA, its contrasts and any mixed model allowed for covariates."
    if design.within:
        yield "Within-person intervals follow Morey (2008)."
