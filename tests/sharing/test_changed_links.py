"""Links and reports after the study has changed under them."""

from django.test import Client
from django.utils import timezone

from studies.withdrawal.withdraw import rerun_erased, withdraw
from tests import examples
from tests.cast import work
from tests.sharing.links import make_link


def ticked(form):
    fields = ("analyses", "runs", "series", "stimuli")
    return {
        name: [str(box.data["value"]) for box in form[name] if box.data["selected"]]
        for name in fields
    }


def test_a_suspended_link_keeps_its_contents_and_never_shows_them_redone(cast):
    run = examples.finished_run(cast.study, keep_model=False)
    analysis = examples.finished_analysis(cast.study)
    link = make_link(cast.study, [run], with_small_groups=True)
    link.analyses.add(analysis)
    withdraw(cast.study.participants.first(), cast.owner.user)
    assert "Erased by a withdrawal" in cast.viewer.get("/s/films/runs/").text

    edit = link.get_absolute_url() + "edit/"
    answers = {"label": "Renamed", "last_day": timezone.localdate(), "with_small_groups": "on"}
    cast.owner.post(edit, answers | ticked(cast.owner.get(edit).context["form"]))
    link.refresh_from_db()
    assert (link.label, link.runs.get(), link.analyses.get()) == ("Renamed", run, analysis)

    rerun_erased(cast.study, cast.owner.user)
    assert {job.state for job in work()} == {"done"}
    cast.owner.post(link.get_absolute_url() + "reopen/")
    later = make_link(cast.study, [run], with_small_groups=True)
    later.analyses.add(analysis)
    for page in ("runs/1/", "analyses/1/"):
        assert "it was redone" in Client().get(link.url + page).text, page
        assert "withheld" not in Client().get(later.url + page).text, page


def test_a_new_password_lifts_the_lock_out(cast):
    stimulus = examples.trial(cast.study).stimulus
    link, guest = make_link(cast.study, [], [stimulus], "the first password"), Client()
    unlock = link.url + "unlock/"
    assert "This link has a password" in guest.get(unlock, follow=True).text
    assert [guest.post(unlock, {"password": "no"}).status_code for _ in range(6)][-2:] == [403, 429]
    answers = {"label": "A", "stimuli": stimulus.pk, "last_day": timezone.localdate()}
    cast.owner.post(link.get_absolute_url() + "edit/", answers)
    assert guest.post(unlock, {"password": "the first password"}).status_code == 429
    cast.owner.post(link.get_absolute_url() + "edit/", answers | {"password": "the next password"})
    assert guest.post(unlock, {"password": "the next password"}).status_code == 302


def test_a_link_with_nothing_left_says_so(cast):
    assert "Nothing is shared here any more" in Client().get(make_link(cast.study).url).text


def test_the_report_takes_its_own_ticks(cast):
    examples.populate(cast.study, participants=6)
    codes = list(cast.study.participants.values_list("code", flat=True))
    *_, newest = (
        examples.finished_run(cast.study, keep_model=False, participants=people)
        for people in (codes[:3], codes[:5], codes)
    )
    page = cast.viewer.get("/s/films/share/report/")
    assert "fewer than five" in page.text
    assert "nearly the same people" in page.text
    assert (ticks := ticked(page.context["form"]))["runs"] == [str(newest.pk)]
    assert "attachment" in cast.viewer.post("/s/films/share/report/", ticks)["Content-Disposition"]
