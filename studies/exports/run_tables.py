"""A run's predictions and scores as tidy tables, over all its targets and protocols."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from django.http import Http404, StreamingHttpResponse

from processing.evaluation.statistics import Estimate
from processing.evaluation.summary import PREDICTORS
from processing.windows import known_times
from studies.access import audit
from studies.access.models import User
from studies.pages.downloads import Part, table_response
from studies.runs.consent import require_consent
from studies.runs.inputs import stale_reasons
from studies.runs.models import Run
from studies.runs.results import Output, outputs

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 50_000


def tables_of(run: Run) -> list[str]:
    """An applied model has no scores, and a feature selection has neither."""
    if not run.result_id or run.kind == Run.Kind.SELECTION:
        return []
    return ["predictions"] if run.kind == Run.Kind.APPLICATION else list(TABLES)


def run_table_response(run: Run, table: str, form: str, user: User) -> StreamingHttpResponse:
    if table not in tables_of(run):
        raise Http404(f"Run {run.number} has no table “{table}”.")
    require_consent(run)
    name = run.study.file_name(f"run-{run.number}-{table}")
    response = table_response(name, form, _parts(run_table(run, table)))
    audit.record(run.study, user, "Downloaded a run's table", f"{name}.{form}")
    return response


def _parts(frame: "pl.DataFrame") -> Iterator[Part]:
    for first in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
        yield frame.slice(first, _ROWS_AT_ONCE).to_dict()


def run_table(run: Run, table: str) -> "pl.DataFrame":
    import polars as pl

    frames = (
        TABLES[table](output).select(
            pl.lit(run.number).alias("run"),
            pl.lit(run.method).alias("method"),
            pl.lit(output.target.name).alias("target"),
            pl.lit(output.summary.protocol.value if run.summary_data else "applied").alias(
                "protocol"
            ),
            pl.all(),
        )
        for output in outputs(run)
    )
    frame = pl.concat(frames, how="diagonal_relaxed")
    if "participant" in frame.columns:
        code = pl.col("participant")
        read = run.inputs.exclude(participant=None).values_list("participant__code", flat=True)
        frame = frame.filter(code.is_in(list(read)))
        # Their rows stay, or the table would no longer add up to the run's scores.
        excluded = run.study.participants.exclude(excluded_reason="").values_list("code", flat=True)
        frame = frame.with_columns(participant_excluded=code.is_in(list(excluded)))
    stale = bool(stale_reasons(run.study, [run]))
    return frame.with_columns(stale=stale, simulated=run.study.simulated)


def _predictions(output: Output) -> "pl.DataFrame":
    """Ratings and classes have columns of their own, so that each column has one type."""
    import polars as pl

    rows = output.predictions
    classes = output.classes
    columns: dict[str, Any] = {
        "participant": rows.participant,
        "visit": rows.visit,
        "stimulus": rows.stimulus,
        "trial_onset_s": known_times(rows.onset_s),
        "clip_time_s": (rows.start_s - rows.onset_s).round(6),
        "start_s": known_times(rows.start_s),
        "end_s": known_times(rows.end_s),
    }
    for name, values in {"true": rows.truth, **{p: getattr(rows, p) for p in PREDICTORS}}.items():
        if values is None:
            continue
        numbers = pl.Series(values, dtype=pl.Float64).fill_nan(None)
        if classes:
            columns[f"{name}_class"] = pl.Series(classes).gather(numbers.cast(pl.Int64))
        else:
            columns[f"{name}_rating"] = numbers
    if rows.interval is not None:
        columns |= {"model_low": rows.interval[:, 0], "model_high": rows.interval[:, 1]}
    if rows.probabilities is not None:
        columns |= {f"probability_{c}": rows.probabilities[:, n] for n, c in enumerate(classes)}
    return pl.DataFrame(columns)


def _scores(output: Output) -> "pl.DataFrame":
    summary, rows = output.summary, []
    for predictor, estimates in summary.intervals.items():
        for metric, estimate in estimates.items():
            test = summary.tests.get(predictor, {}).get(metric)
            comparison = (*_ends(test.gain), test.p_value) if test else (None,) * 4
            rows.append((predictor, metric, *_ends(estimate), *comparison))
    numbers = ("mean", "low", "high", "model_gain", "model_gain_low", "model_gain_high", "p_value")
    return _frame(rows, {"predictor": str, "metric": str} | dict.fromkeys(numbers, float))


def _ends(estimate: Estimate | None) -> tuple[float | None, ...]:
    return (estimate.mean, estimate.low, estimate.high) if estimate else (None, None, None)


def _participant_scores(output: Output) -> "pl.DataFrame":
    rows = [
        (person.participant, person.windows, predictor, metric, score)
        for person in output.summary.per_participant
        for predictor, scores in person.scores.items()
        for metric, score in (scores or {}).items()
    ]
    types = {"participant": str, "windows": int, "predictor": str, "metric": str, "score": float}
    return _frame(rows, types)


def _frame(rows: list[Any], types: dict[str, Any]) -> "pl.DataFrame":
    import polars as pl

    return pl.DataFrame(rows, types, orient="row")


TABLES: dict[str, Callable[[Output], "pl.DataFrame"]] = {
    "predictions": _predictions,
    "scores": _scores,
    "participant-scores": _participant_scores,
}
