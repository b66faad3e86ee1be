"""Imports, edits, consent and withdrawals in a seeded order."""

import random
import re
from dataclasses import dataclass, field
from itertools import count

import pytest
from django.test import Client

from processing.evaluation.settings import RunSpec
from studies.quality.preprocessing import start_preprocessing
from studies.runs.start_run import start_run
from tests.access.test_edit_forms import filled
from tests.api.clients import with_token
from tests.cast import work
from tests.collection.rater import Rater, make_task
from tests.sharing.links import make_link
from tests.uploads import steps
from tests.withdrawal.test_returning import layout
from tests.withdrawal.test_withdrawal import occurrences


@dataclass
class Person:
    """What ought to be true of them."""

    codes: list[str]
    pk: int = 0
    consent: str = "given"
    old_form: dict = field(default_factory=dict)

    @property
    def url(self):
        return f"/s/films/participants/{self.pk}/edit/"

    @property
    def trait(self):
        return f"trait-{self.pk}-of-theirs"


class Story:
    def __init__(self, cast, seed):
        self.cast, self.study, self.choose = cast, cast.study, random.Random(seed).choice
        self.fresh = (f"Qx{number}~" for number in count(100))  # no token or chart holds a tilde
        self.present, self.withdrawn, self.links = [], [], []
        self.script = with_token(cast.owner.user)

    def imports(self, newcomers=2):
        new = [Person([next(self.fresh)]) for _ in range(newcomers)]
        files = layout(*(person.codes[0] for person in new + self.withdrawn))
        assert steps.import_study(self.cast, files).state == "done"
        for person in new:
            person.pk = self.study.participants.get(code=person.codes[0]).pk
            self._saves(person, attributes=f"hobby: {person.trait}")
            person.old_form = filled(self.cast.editor.get(person.url))
        self.present += new

    def renames(self):
        (person := self.choose(self.present)).codes.append(next(self.fresh))
        self._saves(person, code=person.codes[-1])

    def changes_consent(self):
        person = self.choose(self.present)
        person.consent = "pending" if person.consent == "given" else "given"
        self._saves(person, consent=person.consent)

    def sends_old_forms(self):
        for person in self.present + self.withdrawn:
            self.cast.editor.post(person.url, person.old_form)

    def agree_to_a_task(self):
        task = make_task(self.study)
        for person in self.present:
            Rater(task, person.codes[-1])

    def withdraws(self):
        self.present.remove(person := self.choose(self.present))
        self.withdrawn.append(person)
        self.cast.owner.post(f"/s/films/custody/withdraw/{person.pk}/", {"name": person.codes[-1]})

    def analyses(self):
        spec = RunSpec("features", "condition", "", {"features": ["statistics"], "groups": 2})
        run = start_run(self.study, None, spec)
        start_preprocessing(self.study)
        assert {job.state for job in work()} == {"done"}
        shown = self.study.stimuli.filter(code="storm")
        self.links.append(make_link(self.study, [run], shown, with_individuals=True))

    def _saves(self, person, **changes):
        form = filled(self.cast.editor.get(person.url))
        assert self.cast.editor.post(person.url, form | changes).status_code == 302

    def results(self):
        """All that members, scripts and guests are shown of the latest analyses."""
        storm, member = self.study.stimuli.get(code="storm").pk, self.cast.viewer.get
        pages = ("features/", "features/table.csv", f"screening/{storm}/raters/")
        responses = [member(f"/s/films/{page}") for page in pages]
        for link in self.links[-2:]:
            run = link.runs.get()
            page, api = run.get_absolute_url(), f"/api/v1/studies/films/runs/{run.pk}/"
            responses += [member(page), member(f"{page}participants/")]
            responses += [self.script.get(api + end) for end in ("result", "predictions.csv")]
            ends = (f"runs/{run.number}/", f"videos/{storm}/")
            responses += [Client().get(link.url + end) for end in ends]
        assert all(response.status_code < 500 for response in responses)
        text = "".join(response.getvalue().decode() for response in responses)
        return re.sub("exclusions have changed for participant.*", "", text)  # a notice, no result

    def check(self):
        stored = self.study.participants.values_list("pk", "code", "consent")
        assert sorted(stored) == sorted((p.pk, p.codes[-1], p.consent) for p in self.present)
        allowed = {person.codes[-1] for person in self.present if person.consent == "given"}
        results = self.results()
        shown = {c for p in self.present + self.withdrawn for c in p.codes if c in results}
        assert [results[results.index(code) - 200 :][:300] for code in shown - allowed] == []
        return shown


@pytest.mark.parametrize("seed", range(2))
def test_no_page_file_or_link_holds_someone_that_it_should_not(committed, home, seed):
    story = Story(committed, seed)
    story.imports(6)
    story.analyses()
    assert len(story.check()) == 6
    events = [story.imports, story.renames, story.changes_consent, story.sends_old_forms]
    events = 2 * [*events, story.agree_to_a_task, story.withdraws, story.analyses]
    random.Random(seed).shuffle(events)
    for event in events:
        event()
        story.check()

    story.imports()
    needles = {text: text.encode() for p in story.withdrawn for text in (p.trait, *p.codes)}
    left = dict.fromkeys(needles, 0) | {person.codes[-1]: 1 for person in story.withdrawn}
    story.withdraws()  # rewrites the database, whose log holds the last import's file names
    assert occurrences(home, needles) == left
