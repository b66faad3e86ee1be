"""Three public studies come in as their authors saved them, by pointing and with no script."""

import json
import re

import pytest

MOST_STEPS = 25
READ = """
import json
from studies.access.models import Study
from studies.catalog.models import Trial
from studies.recordings.models import Channel
study = Study.objects.get(name="{0}")
trials = Trial.objects.of(study).order_by("visit__participant__sort_key", "onset_s")
channels = Channel.objects.of(study)
print(json.dumps([
    [[t.visit.participant.code, t.stimulus.code, t.condition, t.onset_s, t.duration_s,
      {{a.dimension: a.value or len(a.rating().values) for a in t.annotations.all()}}]
     for t in trials],
    [[c.name, c.kind, float(c.signal().values[0])] for c in channels],
]))
"""


class Researcher:
    """Counts every click and entry from the study's own page on."""

    def __init__(self, lab, page, name, folder):
        self.lab, self.page, self.name, self.steps = lab, page, name, 0
        lab.sign_in(page)
        page.goto(f"{lab.url}/new-study/")
        page.get_by_label("Name").fill(name)
        page.get_by_label("Name").press("Enter")
        self.do(
            page.get_by_role("navigation", name="Study").get_by_role("link", name="Add data").click
        )
        page.wait_for_load_state()
        self.do(page.set_input_files, "#choose-folder", next(folder.rglob(name)))
        self.press(page, "Review files")

    def do(self, action, *arguments, **options):
        self.steps += 1
        action(*arguments, **options)

    def press(self, within, name):
        self.do(within.get_by_role("button", name=re.compile(name)).click)

    def files(self, text):
        return self.page.get_by_role("region").filter(has_text=text)

    def add(self, count):
        self.press(self.page, f"Add {count} to the study")
        self.page.get_by_text(f"Added {count} files.").first.wait_for()
        assert self.steps < MOST_STEPS
        return json.loads(self.lab.python(READ.format(self.name)))


@pytest.fixture
def researcher(demo_lab, page, real_data):
    return lambda name: Researcher(demo_lab, page, name, real_data("as-saved"))


def test_three_people_with_named_muscles_and_a_line_for_each_face(researcher):
    her = researcher("mimicry")
    files = her.files("09_FMOV")
    her.do(files.get_by_label("Participant in the name").select_option, label="The part like “09”")
    her.do(files.get_by_label("Samples a second").fill, "100")
    muscles = [
        f"{m}{part} (mV)" for part in ("", " envelope") for m in ("zygomaticus", "corrugator")
    ]
    for number, name in enumerate(["skin conductance", *muscles, "angry", "happy", "neutral"], 1):
        her.do(files.get_by_label(f"Name for column {number}").fill, name)
    her.do(files.get_by_label("Trials are marked by").select_option, "lines")
    her.do(files.get_by_label("A trial starts").select_option, "end")
    her.do(files.get_by_label("Length of a trial").fill, "6")
    asked, named = (files.locator(f".files tbody {cell}").first for cell in (".standing", "th"))
    assert asked.bounding_box()["width"] > 0.6 * named.bounding_box()["width"]
    her.press(files, "Apply")
    trials, channels = her.add(3)

    assert len(trials) == 36
    assert [trial[:5] for trial in trials[:3]] == [
        ["09", face, face, pytest.approx(onset_s), 6]
        for face, onset_s in [("neutral", 4.86), ("happy", 25.77), ("angry", 46.44)]
    ]
    assert channels[:3] == [
        ["skin conductance", "eda", pytest.approx(4.9115)],
        ["zygomaticus", "emg", pytest.approx(-5.16251)],
        ["corrugator", "emg", pytest.approx(-7.59589)],
    ]


def test_json_with_traces_and_single_ratings(researcher):
    her = researcher("ceap")
    her.press(her.files("P1_Questionnaire"), "Apply")
    her.page.get_by_text("8 trials in 1 visit").first.wait_for()
    her.press(her.files("P1_Annotation"), "Apply")
    trials, _ = her.add(6)

    assert [trial[0] for trial in trials] == [code for code in ("P1", "P2", "P3") for _ in range(8)]
    assert [trial[1] for trial in trials[:8]] == [f"V{n}" for n in (1, 3, 4, 2, 6, 5, 7, 8)]
    *_, duration_s, ratings = trials[3]
    assert duration_s == pytest.approx(60.041)
    assert (ratings["valence overall"], ratings["arousal overall"]) == (4, 2)
    assert all(trial[5]["valence"] > 400 < trial[5]["arousal"] for trial in trials)


def test_psychopy_ratings(researcher):
    her = researcher("psychopy")
    songs = her.files("001_Music")
    her.do(songs.get_by_label("Length of a trial").fill, "30")
    her.press(songs, "Apply")
    her.page.get_by_text("32 trials in 1 visit").first.wait_for()
    films = her.files("P01_films")
    her.press(films, "Apply")
    her.do(films.get_by_label("Low end of arousal").fill, "1")
    her.do(films.get_by_label("High end of arousal").fill, "9")
    her.press(films, "Apply")
    her.page.get_by_text("from 1 to 5. It was taken as the usual 1 to 5").first.wait_for()
    trials, _ = her.add(4)

    assert [(trial[1], trial[5]) for trial in trials[:3]] == [
        ("30MonoH1", {"arousal": 5, "valence": 5}),
        ("30MonoT4", {"arousal": 2, "valence": 2}),
        ("30MonoF3", {"arousal": 3, "valence": 2}),
    ]
    assert trials[-1] == [
        "P01",
        "pups",
        "",
        146.02,
        pytest.approx(60.03),
        {"valence": 8, "arousal": 6},
    ]
