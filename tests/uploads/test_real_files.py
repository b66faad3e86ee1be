from studies.catalog.models import Visit
from studies.recordings.models import Recording
from studies.uploads.models import FileSet, Item
from tests.requirements import real_file
from tests.uploads.steps import ADD, PAGES, add, confirm, contents, drop, review, run


def files_in(folder, pattern):
    found = (path for path in folder.rglob(pattern) if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_signals_that_stop_early_show_in_the_grid(cast):
    batch = drop(cast, {"case.zip": real_file("case-cardiac.zip").read_bytes()})
    run(cast, f"{ADD}{batch.pk}/import/")
    _, cells = cast.viewer.get("/s/films/coverage/").context["coverage"].rows[0]
    states = {str(cell.stimulus): (cell.signals.state, cell.ratings.state) for cell in cells}
    assert states["amusing-1"] == ("there", "there")
    assert states["scary-1"] == ("short", "there")
    assert states["scary-2"] == ("missing", "there")


def test_loose_files_give_the_study_that_an_import_gives(cast, real_data):
    folder = real_data("stress-predict")
    recordings, trials = files_in(folder, "S0[23]/*"), files_in(folder, "trials.csv")
    run(cast, f"{ADD}{drop(cast, recordings | trials).pk}/import/")
    imported = contents(cast.study)
    cast.study.participants.all().delete()
    add(cast, recordings)
    add(cast, trials)
    assert contents(cast.study) == imported
    assert len(imported[0]) == 238


def test_every_devices_files_come_in_and_can_be_seen(cast, real_data):
    files = files_in(real_data("formats"), "*")
    batch = review(cast, {name: data for name, data in files.items() if "/video/" not in name})
    recordings = Item.objects.filter(file_set__content__in=["recording", "events"])
    assert list(recordings.exclude(problem="").values_list("problem")) == []
    count = recordings.update(participant="P01", visit="1", question="")
    FileSet.objects.filter(content="recording").update(answers={"zero": "first row"})
    assert count > 40
    assert cast.editor.get(batch.get_absolute_url()).status_code == 200
    confirm(cast, batch)
    assert Recording.objects.count() == count
    visit = Visit.objects.get(participant__code="P01")
    for page in ("", "find-trials/", "figure/?from=0&to=10"):
        assert cast.editor.get(f"{PAGES}visits/{visit.pk}/{page}").status_code == 200
