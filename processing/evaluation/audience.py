"""The audience's curve: the mean of its viewers' predictions, against the mean of their ratings.

Here the unit is the clip. An audience is one observation of each, however many people it holds.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel

from processing.evaluation.folds import INTERVAL_COVERAGE
from processing.evaluation.outcome import Outcome
from processing.evaluation.statistics import CONFIDENCE, paired_test
from processing.missing_values import mean, ratio
from processing.schedule import codes
from processing.signals import Floats
from processing.study import Scale

_FEWEST_VIEWERS = 2
_FEWEST_CLIPS = 4  # for intervals over them
_RESAMPLES, _DRAWS, _MOST_SIZES = 2000, 30, 15
_STILL = 1e-9


class CurveFit(BaseModel, frozen=True):
    """`flat_rmse` is the error of a level line at the rated curves' own mean."""

    r: float | None
    rmse: float
    flat_rmse: float


class ClipFit(CurveFit, frozen=True):
    stimulus: str
    viewers: int
    coverage: float | None


class SizeFit(CurveFit, frozen=True):
    """So many viewers' bodies, against the ratings of the other half of the audience."""

    viewers: int


class AudienceScore(CurveFit, frozen=True):
    """Pooled over the clips' windows. Intervals resample whole clips."""

    r_interval: tuple[float, float] | None
    rmse_interval: tuple[float, float] | None
    r_within: float | None  # with each clip's own mean taken off
    beats_flat: bool  # clearly, over clips
    coverage: float | None  # the share of the rated curves inside the band
    band_width: float | None
    clips: list[ClipFit]
    by_viewers: list[SizeFit]

    @property
    def fewest_viewers(self) -> int:
        return min(clip.viewers for clip in self.clips)

    @property
    def verdict(self) -> str:
        errors = f"RMSE {self.rmse:.2f} against {self.flat_rmse:.2f}"
        videos = f"{len(self.clips)} video{'s' * (len(self.clips) > 1)}"
        if self.rmse >= self.flat_rmse:
            return f"The audience’s curve does no better than a flat line: {errors}."
        if not self.beats_flat:
            return (
                f"The audience’s curve is not clearly better than a flat line: {errors}, which "
                f"with {videos} could be chance."
            )
        return f"The audience’s curve beats a flat line: {errors}, over {videos}."


def audience_columns(model: Floats, audience: Floats | None) -> tuple[Floats, Floats]:
    """What to average over viewers, and its margin. Without the method's own, its predictions."""
    values, margins = np.full((2, len(model)), np.nan) if audience is None else audience.T
    return np.where(np.isnan(values), model, values), margins


def audience_band(values: Floats, margin: float, scale: Scale | None) -> Floats:
    """The curve, and its band's low and high edges, from a row of predictions for each viewer.

    To the model's `margin`, its error on videos that it had not seen, is added the chance of who
    happened to watch. One viewer shows nothing of that, and so has no band.
    """
    from scipy.special import stdtrit

    viewers, curve = np.isfinite(values).sum(axis=0), mean(values)
    freedom = np.where(viewers > 1, viewers - 1, np.nan)
    error = np.sqrt(mean((values - curve) ** 2) / freedom)
    reach = np.hypot(margin, stdtrit(freedom, (1 + INTERVAL_COVERAGE) / 2) * error)
    band = np.array([curve, curve - reach, curve + reach])
    return band.clip(scale.low, scale.high) if scale else band


def score_audience(outcome: Outcome) -> AudienceScore | None:
    """None unless the target is a rating, and people watched the same clips."""
    if not outcome.target.is_continuous or not (clips := list(_clips(outcome))):
        return None
    scale = outcome.labels.scale
    bands = [audience_band(clip.predicted, clip.margin, scale) for clip in clips]
    truths = [mean(clip.rated) for clip in clips]
    (curve, low, high), truth = np.hstack(bands), np.concatenate(truths)
    if truth.std() < _STILL:
        return None
    sums = np.array([_sums(band[0], own) for band, own in zip(bands, truths, strict=True)])
    fits = [
        ClipFit(
            **_fit(sums[n]).model_dump(exclude={"flat_rmse"}),
            flat_rmse=np.sqrt(np.mean((own - truth.mean()) ** 2)),
            stimulus=clip.stimulus,
            viewers=len(clip.rated),
            coverage=_coverage(own, *bands[n][1:]),
        )
        for n, (clip, own) in enumerate(zip(clips, truths, strict=True))
    ]
    sizes, pooled = sums[:, 0].astype(int), _fit(sums.sum(axis=0))
    levels = np.repeat(sums[:, 1:3] / sizes[:, None], sizes, axis=0).T
    test = paired_test(
        {fit.stimulus: {"rmse": fit.rmse} for fit in fits},
        {fit.stimulus: {"rmse": fit.flat_rmse} for fit in fits},
        "rmse",
    )
    clear = len(clips) >= _FEWEST_CLIPS and test is not None and test.is_win
    coverage = _coverage(truth, low, high)
    return AudienceScore(
        **pooled.model_dump(),
        **_intervals(sums),
        r_within=_fit(_sums(curve - levels[0], truth - levels[1])).r,
        beats_flat=clear and pooled.rmse < pooled.flat_rmse,
        coverage=coverage,
        band_width=None if coverage is None else np.nanmean(high - low),
        clips=fits,
        by_viewers=_by_viewers(clips, scale),
    )


@dataclass(frozen=True, eq=False)
class _Watched:
    """One clip, with a row for each viewer and a column for each window."""

    stimulus: str
    predicted: Floats
    rated: Floats
    margin: float  # NaN: the method gives no band


def _clips(outcome: Outcome) -> Iterator[_Watched]:
    """Without the times that most viewers lack. Someone who saw a clip twice counts once."""
    windows, every = outcome.windows, outcome.rows
    values, margins = audience_columns(outcome.predicted["model"], outcome.audience)
    every = every[np.argsort(windows.stimulus[every], kind="stable")]
    names, firsts = np.unique(windows.stimulus[every], return_index=True)
    for name, rows in zip(names.tolist(), np.split(every, firsts[1:]), strict=True):
        place = codes(windows.participant[rows]), codes(windows.clip_time_s[rows])
        totals = np.zeros((place[0].max() + 1, place[1].max() + 1, 3))
        np.add.at(totals, place, np.c_[np.ones(len(rows)), values[rows], outcome.truth[rows]])
        common = np.count_nonzero(totals[..., 0], axis=0) >= max(len(totals) / 2, _FEWEST_VIEWERS)
        if common.any():
            counts, predicted, rated = totals[:, common].transpose(2, 0, 1)
            yield _Watched(
                name, ratio(predicted, counts), ratio(rated, counts), margins[rows].mean()
            )


def _sums(curve: Floats, truth: Floats) -> Floats:
    """All that r and RMSE need, in a form that adds up over clips."""
    known = np.isfinite(curve + truth)
    x, y = curve[known], truth[known]
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def _scores(sums: Floats) -> Floats:
    """r, RMSE and the flat line's, from sums along the first axis."""
    x, y, xx, yy, xy = ratio(sums[1:], sums[0])
    spreads = np.array([xx - x**2, yy - y**2]).clip(min=0)
    varies = (spreads > _STILL * np.array([xx, yy]) + _STILL**2).all(axis=0)
    r = (xy - x * y) / np.sqrt(np.where(varies, spreads.prod(axis=0), np.nan))
    return np.array([r.clip(-1, 1), np.sqrt((xx + yy - 2 * xy).clip(min=0)), np.sqrt(spreads[1])])


def _fit(sums: Floats) -> CurveFit:
    r, rmse, flat = _scores(sums).tolist()
    return CurveFit(r=None if np.isnan(r) else r, rmse=rmse, flat_rmse=flat)


def _coverage(truth: Floats, low: Floats, high: Floats) -> float | None:
    return None if np.isnan(low).any() else float(np.mean((low <= truth) & (truth <= high)))


def _intervals(sums: Floats) -> dict[str, Any]:
    drawn = np.random.default_rng(0).multinomial(
        len(sums), np.full(len(sums), 1 / len(sums)), _RESAMPLES
    )
    tails = [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]
    return {
        f"{name}_interval": np.nanquantile(values, tails).tolist()
        if len(sums) >= _FEWEST_CLIPS and np.isfinite(values).any()
        else None
        for name, values in zip(("r", "rmse"), _scores((drawn @ sums).T), strict=False)
    }


def _by_viewers(clips: list[_Watched], scale: Scale | None) -> list[SizeFit]:
    """Means over random audiences, of the clips that had at least the usual number of viewers."""
    half = int(np.median([len(clip.rated) for clip in clips])) // 2
    sizes = np.unique(np.geomspace(1, half, _MOST_SIZES).round().astype(int))
    random, sums = np.random.default_rng(0), np.zeros((_DRAWS, len(sizes), 6))
    for clip in (clip for clip in clips if len(clip.rated) >= 2 * half):
        for draw in sums:
            order = random.permutation(len(clip.rated))
            truth, bodies = mean(clip.rated[order[half:]]), clip.predicted[order[:half]]
            counts = np.isfinite(bodies).cumsum(axis=0)[sizes - 1]
            curves = ratio(np.nancumsum(bodies, axis=0)[sizes - 1], counts)
            curves = curves.clip(scale.low, scale.high) if scale else curves
            draw += [_sums(curve, truth) for curve in curves]
    found = mean(_scores(sums.transpose(2, 0, 1)).transpose(1, 2, 0)).tolist()
    return [
        SizeFit(viewers=size, r=None if np.isnan(r) else r, rmse=rmse, flat_rmse=flat)
        for size, (r, rmse, flat) in zip(sizes.tolist(), found, strict=True)
        if np.isfinite(rmse)
    ]
