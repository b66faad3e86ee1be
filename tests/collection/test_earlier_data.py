from studies.recordings.loading import included
from tests import examples
from tests.collection.rater import Rater, ended, make_task


def test_agreeing_to_a_task_gives_no_consent_for_earlier_data(cast):
    person = examples.trial(cast.study).visit.participant
    edit = f"/s/films/participants/{person.pk}/edit/"
    cast.editor.post(edit, {"code": person.code, "consent": "pending"})
    rater = Rater(task := make_task(cast.study), person.code)
    assert rater.send(rater.samples(0, 10), ended()) == 204
    assert not included(cast.study).visits.filter(participant=person).exists()
    assert "Left out until earlier data" in cast.editor.get(task.get_absolute_url()).text

    cast.editor.post(edit, {"code": person.code, "consent": "given"})
    assert included(cast.study).visits.filter(participant=person).count() == 2
    cast.editor.post(edit, {"code": person.code, "consent": "pending"})
    assert rater.get().status_code == 404
