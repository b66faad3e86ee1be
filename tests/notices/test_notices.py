from datetime import timedelta

from django.utils import timezone

from studies.notices.ended_jobs import tell_of_ended_jobs


def ended(cast, title, minutes, state="done"):
    job = cast.study.jobs.create(title=title, created_by=cast.editor.user, message="About P07")
    jobs, now = cast.study.jobs.filter(pk=job.pk), timezone.now()
    jobs.update(state=state, attempt=1, created_at=now - timedelta(minutes=minutes), ended_at=now)
    return jobs


def count(client):
    return client.get("/notices/", headers={"HX-Request": "true"}).text


def test_each_end_of_a_long_job_is_told_once(cast, settings, mailoutbox):
    settings.VALAB_EMAIL_URL, settings.VALAB_URL = "memory:", "https://lab.example.org"
    long = ended(cast, "Long\nrun", 5, "failed")
    ended(cast, "Quick", 0.1)
    ended(cast, "Given up", 5, "cancelled")
    tell_of_ended_jobs()
    tell_of_ended_jobs()
    (mail,) = mailoutbox
    assert (mail.to, mail.subject) == (["editor@example.org"], "VA Lab: “Long run” failed in Films")
    assert "https://lab.example.org/s/films/jobs/" in mail.body
    assert "P07" not in mail.body
    assert "1 job ended" in count(cast.editor)
    assert "ended" not in count(cast.owner)
    assert "New" in cast.editor.get("/notices/").text
    assert "ended" not in count(cast.editor)

    long.update(state="done", attempt=2, started_at=timezone.now() - timedelta(minutes=2))
    tell_of_ended_jobs()
    assert len(mailoutbox) == 2
    assert "1 job ended" in count(cast.editor)


def test_no_mail_server_is_needed_and_a_former_member_hears_nothing(cast, mailoutbox):
    ended(cast, "Long run", 5)
    tell_of_ended_jobs()
    assert mailoutbox == []
    assert "1 job ended" in count(cast.editor)
    cast.editor.user.memberships.all().delete()
    assert "Long run" not in cast.editor.get("/notices/").text
