import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from django.urls import reverse

from studies.catalog.models import Trial
from studies.exports.run_tables import TABLES
from studies.runs.start_run import start_application
from tests import examples
from tests.cast import work


def address(run, table, form="csv"):
    return reverse("exports:run_table", args=["films", run.pk, table, form])


def csv_table(client, run, table):
    return pd.read_csv(io.BytesIO(client.get(address(run, table)).getvalue()))


def test_every_targets_scores_can_be_worked_out_from_the_predictions(cast):
    run = examples.finished_run(cast.study, "valence", more_targets="arousal-2")
    predictions = csv_table(cast.viewer, run, "predictions")
    people = csv_table(cast.viewer, run, "participant-scores")
    scores = csv_table(cast.viewer, run, "scores").set_index(["target", "predictor", "metric"])

    rated, classed = (predictions[predictions.target == name] for name in ("valence", "arousal-2"))
    assert set(classed.true_class) == set(run.summary.others[0].classes)
    assert classed.filter(like="probability_").sum(axis=1).to_numpy() == pytest.approx(1)
    assert classed.model_rating.isna().all()
    for predictor in ("model", "constant", "clip", "clip_time"):
        squares = (rated[f"{predictor}_rating"] - rated.true_rating) ** 2
        rmse = np.sqrt(squares.groupby(rated.participant).mean())
        right = classed[f"{predictor}_class"] == classed.true_class
        accuracy = right.groupby(classed.participant).mean()
        assert scores["mean"]["valence", predictor, "rmse"] == pytest.approx(rmse.mean())
        assert scores["mean"]["arousal-2", predictor, "accuracy"] == pytest.approx(accuracy.mean())
        own = people[(people.predictor == predictor) & (people.metric == "rmse")]
        assert own.set_index("participant").score.to_dict() == pytest.approx(rmse.to_dict())
    test = run.summary.tests["clip"]["rmse"]
    assert scores.p_value["valence", "clip", "rmse"] == pytest.approx(test.p_value)

    parquet = cast.viewer.get(address(run, "predictions", "parquet")).getvalue()
    typed = pl.read_parquet(io.BytesIO(parquet))
    assert typed.shape == predictions.shape
    assert (typed["model_rating"].dtype, typed["model_class"].dtype) == (pl.Float64, pl.String)
    assert cast.study.audit_entries.filter(actor=cast.viewer.user).count() == 4


def test_a_published_protocol_comes_with_its_strict_twin(cast):
    examples.populate(cast.study, channels=("ecg", "eda"), participants=3, clips=4, clip_s=40)
    run = examples.finished_run(cast.study, "arousal-2", "weighted-fusion", "as-published")
    for table in ("predictions", "scores"):
        protocols = set(csv_table(cast.viewer, run, table).protocol)
        assert protocols == {"as-published", run.summary.twin.protocol}


def test_an_applied_model_has_predictions_only(cast):
    source = examples.finished_run(cast.study, "arousal-2")
    run = start_application(source, cast.study, None, ["P02"])
    work()
    table = csv_table(cast.viewer, run, "predictions")
    assert (set(table.participant), set(table.protocol)) == ({"P02"}, {"applied"})
    assert set(table.model_class) <= set(source.summary.classes)
    assert "true_class" not in table
    assert cast.viewer.get(address(run, "scores")).status_code == 404
    page = cast.viewer.get(run.get_absolute_url()).text
    assert address(run, "predictions") in page
    assert address(run, "scores") not in page


def test_text_stays_text_codes_are_todays_and_simulated_data_says_so(cast):
    examples.populate(cast.study)
    trials = Trial.objects.filter(role="stimulus")
    trials.update(condition="calm, µ")
    trials.filter(stimulus=trials[0].stimulus).update(condition="=1+1")
    run = examples.finished_run(cast.study, "condition")
    cast.study.participants.filter(code="P01").update(code="Åsa 1")
    cast.study.simulated = True
    cast.study.save()

    table = csv_table(cast.viewer, run, "predictions")
    assert set(table.true_class) == {"calm, µ", "'=1+1"}
    assert set(table.participant) == {"Åsa 1", "P02", "P03", "P04"}
    assert table.simulated.all()
    assert b",TRUE\n" in cast.viewer.get(address(run, "scores")).getvalue()  # as R spells it
    name = cast.viewer.get(address(run, "scores"))["Content-Disposition"]
    assert "films-simulated-run-1-scores.csv" in name


def test_a_later_exclusion_is_marked_and_lost_consent_stops_the_download(cast):
    run, people = examples.finished_run(cast.study), cast.study.participants
    before = csv_table(cast.viewer, run, "predictions")
    assert not (before.stale | before.participant_excluded).any()

    people.filter(code="P02").update(excluded_reason="Fell asleep")
    after = csv_table(cast.viewer, run, "predictions")
    assert (len(after), set(after.participant[after.participant_excluded])) == (
        len(before),
        {"P02"},
    )
    assert csv_table(cast.viewer, run, "scores").stale.all()

    people.filter(code="P03").update(consent="pending")
    for table in TABLES:
        refused = cast.viewer.get(address(run, table), follow=True)
        assert "taken back consent" in refused.text
        assert "Content-Disposition" not in refused
