"""The pages' forms that do real work, and their jobs, on the same studies as `api_writes`."""

import json
from typing import Any

from benchmarks.api_writes import ROUNDS, Stopwatch, report, skin_file
from benchmarks.pages import build


class FormWatch(Stopwatch):
    """Here the script is a signed-in browser."""

    def post(self, step: str, url: str, fields: Any = None, **options: Any) -> Any:
        with self.timing(step):
            response = self.script.post(url, fields, **options)
        assert response.status_code < 400, step
        assert b'class="errorlist' not in response.content, step
        return response

    def get(self, step: str, url: str) -> None:
        with self.timing(step):
            assert self.script.get(url).status_code == 200, step


def add_file(watch: FormWatch, study: Any, number: int) -> None:
    add, content = f"/s/{study.slug}/add/", skin_file(number, timed=True)
    files = json.dumps([{"name": f"P{9000 + number}_skin.csv", "size": len(content)}])
    told = watch.post("Announce a file", f"{add}files/", files, content_type="application/json")
    with watch.timing("Send it"):
        watch.script.put(f"{add}files/{told.json()['files'][0]['id']}/?offset=0", content)
    review = f"{add}{study.batches.latest('pk').pk}/"
    watch.post("Ask for its review", f"{review}survey/")
    watch.work("review it")
    watch.get("The review's page", review)
    watch.post("Confirm it", f"{review}confirm/")
    watch.work("add it")

    recording = study.participants.latest("pk").visits.get().recordings.get()
    names = {f"channel_{one.pk}": one.name for one in recording.channels.all()}
    moved = {"participant": recording.visit.participant_id, "visit": "later"} | names
    watch.post("Move it to another visit", url_of("visits:edit_recording", study, recording), moved)


def url_of(route: str, study: Any, *rows: Any) -> str:
    from django.urls import reverse

    return reverse(route, args=[study.slug, *(row.pk for row in rows)])


def analyse(watch: FormWatch, study: Any) -> None:
    new = url_of("analyses:new", study)
    watch.post("Start an analysis", new, {"measure": "arousal", "by": "condition"})
    watch.work("arousal by condition")
    watch.post("Repeat it", url_of("analyses:again", study, study.analyses.first()))
    watch.work("arousal by condition")
    watch.post("Remove it", url_of("analyses:remove", study, study.analyses.first()))


def share(watch: FormWatch, study: Any) -> None:
    from django.utils import timezone

    from studies.screening.gallery import shown_stimuli

    videos = list(shown_stimuli(study).values_list("pk", flat=True))
    chosen = {
        "analyses": study.analyses.first().pk,
        "runs": study.runs.last().pk,
        "stimuli": videos,
    }
    terms = {"label": "A reviewer", "last_day": timezone.localdate()}
    watch.post("Make a link with every video", url_of("sharing:new_link", study), chosen | terms)
    watch.post("Refresh it", url_of("sharing:refresh", study, study.share_links.first()))
    watch.post("Make a report of the same", url_of("sharing:report", study), chosen)


def measure(size: str, browser: Any) -> dict[str, list[float]]:
    from tests import examples

    study, watch = build(size), FormWatch(browser)
    examples.finished_run(study, method="context", channels=["eda"])
    for _ in range(ROUNDS):
        analyse(watch, study)
        share(watch, study)
    stimulus = examples.trial(study).stimulus
    watch.post("Predict a video's audience", url_of("screening:audience", study, stimulus))
    watch.work("the audience's curves, once")
    for number in range(ROUNDS):
        add_file(watch, study, number)
    return watch.seconds


if __name__ == "__main__":
    report(measure, __doc__)
