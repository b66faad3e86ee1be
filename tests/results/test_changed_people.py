"""A run's results after one of its participants is renamed, or takes back consent."""

from django.test import Client

from studies.api.tokens import issue
from studies.runs.series import start_sweep
from tests import examples
from tests.cast import work
from tests.sharing.links import make_link


def edit(cast, person, **changes):
    data = {"code": person.code, "consent": "given"} | changes
    assert cast.editor.post(f"/s/films/participants/{person.pk}/edit/", data).status_code == 302


def two_runs(cast):
    run = examples.finished_run(cast.study, features=["statistics"])
    series = start_sweep(
        cast.study, None, run.spec, "participants", ["P01,P02,P03", "P02,P03,P04"], None
    )
    work()
    return run, series


def test_a_new_code_shows_everywhere_and_the_old_one_is_free_for_someone_else(cast):
    run, series = two_runs(cast)
    third, fourth = cast.study.participants.filter(code__in=["P03", "P04"])
    scores = {person.participant: person.scores for person in run.summary.per_participant}
    edit(cast, third, code="Z99")
    link = make_link(cast.study, [run], with_individuals=True)
    script = Client(headers={"Authorization": f"Bearer {issue(cast.owner.user, 'Test')}"})
    page, api = run.get_absolute_url(), f"/api/v1/studies/films/runs/{run.pk}/"
    chosen = series.runs.first()
    responses = [
        *map(cast.viewer.get, (page, f"{page}participants/", f"{page}participants/{third.pk}/")),
        cast.viewer.get(series.get_absolute_url()),
        cast.viewer.get(f"{chosen.get_absolute_url()}details/"),
        cast.viewer.get(f"/s/films/runs/compare/?run={run.pk}&run={chosen.pk}"),
        cast.viewer.post("/s/films/share/report/", {"runs": [run.pk], "individuals": "on"}),
        *(Client().get(f"{link.url}runs/{run.number}/{end}") for end in ("", "3/")),
        *(script.get(api + end) for end in ("result", "predictions.csv", "participant-scores.csv")),
        script.get("/api/v1/studies/films/runs"),
    ]
    for response in responses:
        text = response.getvalue().decode()
        assert ("Z99" in text, '"P03' in text or "P03," in text or ">P03" in text) == (
            True,
            False,
        ), response.request

    edit(cast, fourth, code="P03")
    people = script.get(api + "result").json()["summary"]["per_participant"]
    now = {person["participant"]: person["scores"] for person in people}
    assert (now["Z99"], now["P03"], len(now)) == (scores["P03"], scores["P04"], 4)
    own = cast.viewer.get(f"{page}participants/{fourth.pk}/").context
    assert own["blocks"][0].rows[0][1] == scores["P04"]["model"]["rmse"]
    assert len(own["trials"]) == 3


def test_members_see_no_result_that_rests_on_someone_without_consent(cast):
    run, series = two_runs(cast)
    trial = examples.trial(cast.study)
    person, page = trial.visit.participant, run.get_absolute_url()
    series.runs.first().job.delete()

    def shown():
        pages = (page, f"{page}participants/", f"{page}participants/{person.pk}/")
        other = series.runs.get().pk
        return [
            *("These results are withheld" not in cast.viewer.get(url).text for url in pages),
            bool(cast.viewer.get(series.get_absolute_url()).context["sections"]),
            cast.viewer.get(f"/s/films/runs/compare/?run={run.pk}&run={other}").status_code == 200,
            "Predicted" in cast.viewer.get(f"/s/films/participants/trials/{trial.pk}/lanes/").text,
            "Predicted" in cast.viewer.get(f"/s/films/screening/{trial.stimulus_id}/lanes/").text,
        ]

    for consent, expected in (("given", True), ("pending", False), ("given", True)):
        edit(cast, person, consent=consent)
        assert shown() == [expected] * 7
