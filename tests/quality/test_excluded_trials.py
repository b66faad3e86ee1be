import polars as pl

from studies.quality.edits import set_exclusion
from studies.quality.preprocessing import start_preprocessing
from tests import examples
from tests.cast import work


def test_an_excluded_trial_or_channel_leaves_the_feature_table_at_once(cast):
    def table():
        return pl.read_csv(cast.viewer.get("/s/films/features/table.csv").getvalue())

    trial = examples.trial(cast.study)
    start_preprocessing(cast.study)
    work()
    whole = table()
    set_exclusion(cast.study, cast.editor.user, trial, "Sneezed")
    rest = whole.remove(participant=trial.visit.participant.code, stimulus=trial.stimulus.code)
    assert len(rest) < len(whole)
    assert table().equals(rest)
    page = cast.viewer.get("/s/films/features/").context
    assert (page["windows"], len(page["trials"])) == (len(rest), 4 * 3 - 1)

    set_exclusion(cast.study, cast.editor.user, examples.channel(cast.study), "Loose")
    theirs = {"participant": trial.visit.participant.code}
    assert table().remove(**theirs).equals(rest.remove(**theirs))
    assert rest.filter(**theirs)["eda.tonic_mean"].null_count() == 0
    assert table().filter(**theirs)["eda.tonic_mean"].is_null().all()
