"""Every address that answers GET, through Django's whole stack, on simulated studies.

A study is `demo`, `case` (see `commands`) or a number of people, each with eight clips of 30 s and
skin conductance. Pages keep some answers until the data changes, so each is timed both as it
usually is and as the first load after a change.
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from benchmarks.commands import write_study
from benchmarks.harness import empty_lab
from benchmarks.import_csv import in_own_process

REPEATS = 15
PATIENCE_S = 2
SYNCHRONY = "?lane=synchrony+in+skin+conductance"


def build(size: str) -> Any:
    from django.core.management import call_command

    from studies.access.studies import create_study, study_named
    from tests import examples

    if size.isdecimal():
        study = create_study(None, f"Study of {size}", simulated=True)
        return examples.populate(study, participants=int(size), clips=8, clip_s=30)
    with tempfile.TemporaryDirectory() as folder:
        in_own_process(write_study, size, Path(folder, "study"))
        call_command("import_study", Path(folder, "study"), study=size, stdout=sys.stderr)
    return study_named(size)


def addresses(study: Any) -> dict[str, str]:
    """By route, after a default run, a sweep, preprocessing and a link that shows everything.

    Some are timed again for a link with the default limits, and for a video whose file was read.
    """
    from processing.evaluation.settings import RunSpec
    from studies.jobs.perform import jobs_run_here
    from studies.quality.preprocessing import start_preprocessing
    from studies.runs.series import start_sweep
    from tests import examples
    from tests.routes.addresses import EXAMPLES, ROUTES, address, served_routes
    from tests.sharing.links import make_link

    began = time.perf_counter()
    run = examples.finished_run(study, method="context")
    print(f"{study}: the default run took {time.perf_counter() - began:.1f} s.")
    with jobs_run_here():
        start_preprocessing(study)
        sweep = start_sweep(study, None, RunSpec("context"), "seed", ["1", "2"], None)
    study.stimuli.filter(playable=None).update(
        playable=examples.stored_file(study), media_type="video/mp4", form="video", duration_s=30
    )
    trial = examples.trial(study)
    link = make_link(study, [run], study.stimuli.all(), with_media=True, with_individuals=True)
    link.series.add(sweep)
    usual = make_link(study, [run], study.stimuli.all())
    analysis = examples.finished_analysis(study)
    for each in (link, usual):
        each.analyses.add(analysis)
    values = {
        "run_id": run.pk,
        "analysis_id": analysis.pk,
        "job_id": run.job_id,
        "series_id": sweep.pk,
        "shared_series": sweep.pk,
        "share_token": link.token,
        "original_id": trial.visit.recordings.first().originals.first().pk,
    }
    queries = {
        "results:staleness": f"?run={run.pk}",
        "results:compare": f"?run={run.pk}&run={sweep.runs.first().pk}",
        "sharing:report": f"?run={run.pk}",
    }
    found = {}
    for route, names in served_routes():
        if "GET" in ROUTES[route] and (not names or names[0] not in ("token", "reset_token")):
            values |= {name: EXAMPLES[name](study) for name in names if name not in values}
            found[route] = address(route, {n: values[n] for n in names}) + queries.get(route, "")
    for route in ("shared", "shared_run", "shared_analysis", "shared_video"):
        own = found[f"sharing:{route}"]
        found[f"sharing:{route}, default limits"] = own.replace(link.token, usual.token)
    film = {"slug": study.slug, "stimulus_id": with_content(study).pk}
    for route in ("screening:video", "screening:shots"):
        found[f"{route}, with content"] = address(route, film)
    found["screening:video, with synchrony"] = found["screening:video"] + SYNCHRONY
    return found


def with_content(study: Any) -> Any:
    from processing.simulation import simulate
    from processing.simulation.videos import write_video
    from studies.jobs.perform import jobs_run_here
    from studies.stimuli.contents import queue_unread
    from tests import examples

    stimulus = study.stimuli.filter(trials__role="stimulus").last()
    with tempfile.TemporaryDirectory() as folder:
        write_video(simulate(1, 2, 30, ("eda",)).clips[1], path := Path(folder, "film.mp4"))
        stimulus.original = examples.stored_file(study, path.read_bytes(), path.name)
    stimulus.save()
    with jobs_run_here():
        queue_unread()
    assert stimulus.media_content.cuts_s
    return stimulus


def forget() -> None:
    from django.db.models import F

    from studies.catalog.models import Stimulus

    Stimulus.objects.update(code=F("code"))


def medians_ms(client: Any, addresses: list[str], after_change: bool) -> list[float]:
    """The addresses take turns, so that all meet the same load."""
    seconds: dict[int, list[float]] = {place: [] for place in range(len(addresses))}
    while len(seconds[0]) < REPEATS and sum(map(sum, seconds.values())) < PATIENCE_S:
        for place, address in enumerate(addresses):
            if after_change:
                forget()
            began = time.perf_counter()
            client.get(address).getvalue()
            seconds[place].append(time.perf_counter() - began)
    return [1000 * statistics.median(each) for each in seconds.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["30", "300"])
    sizes = parser.parse_args().studies
    with empty_lab() as client:
        from studies.access.models import User
        from tests.api.clients import with_token

        User.objects.update(is_admin=True)
        client.defaults |= with_token(User.objects.get()).defaults
        listed = [addresses(build(size)) for size in sizes]
        rows = {}
        for route in listed[0]:
            own = [each[route] for each in listed]
            if (statuses := {client.get(url).status_code for url in own}) != {200}:
                print(f"`{route}` is left out: it answers {sorted(statuses)}.")
                continue
            rows[route] = [*medians_ms(client, own, False), *medians_ms(client, own, True)]

    titles = [f"{size}, {when} (ms)" for when in ("usually", "after a change") for size in sizes]
    print(f"\n| Route | {' | '.join(titles)} | Last over first, usually |")
    print("|---|" + "--:|" * (len(titles) + 1))
    last = len(sizes) - 1
    for route, times in sorted(rows.items(), key=lambda row: -row[1][last]):
        cells = " | ".join(f"{ms:.1f}" for ms in times)
        print(f"| `{route}` | {cells} | {times[last] / times[0]:.1f} |")


if __name__ == "__main__":
    main()
