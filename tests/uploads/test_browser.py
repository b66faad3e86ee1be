"""The way from loose files to a covered study, in a real browser."""

import re

from studies.uploads.models import Upload
from tests.live import sign_in_as, wait_until
from tests.uploads.steps import eda, table


def test_a_folder_becomes_a_study_although_the_connection_drops(demo_lab, page, tmp_path):
    rows = ["participant,stimulus,start,end"]
    for number in (1, 2, 3):
        (tmp_path / f"P0{number}_eda.csv").write_text(eda(20 * number, seed=number))
        ratings = table(time_s=range(60), valence=[1 + (t + number) % 9 for t in range(60)])
        (tmp_path / f"P0{number}_joystick.csv").write_text(ratings)
        rows += [f"P0{number},storm,0,15", f"P0{number},puppies,15,35"]
    (tmp_path / "log.csv").write_text("\n".join(rows))
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/new-study/")
    page.get_by_label("Name").fill("Loose files")
    page.get_by_label("Name").press("Enter")
    page.get_by_role("navigation", name="Study").get_by_role("link", name="Add data").click()
    page.wait_for_load_state()

    pieces = re.compile(r"offset=")
    page.route(pieces, lambda route: route.abort())
    page.set_input_files("#choose-folder", tmp_path)
    page.get_by_text("The connection is lost").wait_for()
    page.unroute(pieces)
    page.get_by_role("button", name="Review files").click()

    ratings = page.get_by_role("region", name="Ratings")
    assert float(ratings.get_by_label("High end of valence").input_value()) == 9
    ratings.get_by_role("button", name="Apply to all 3").click()
    page.get_by_role("button", name="Add 7 to the study").click()
    page.get_by_role("link", name="Open", exact=True).click()
    page.get_by_role("link", name="Signals: Skin conductance 25%. Ratings: complete.").click()
    page.get_by_role("link", name="Open the visit").click()
    page.get_by_role("heading", name="Participant P01, visit 1").wait_for()
    page.locator(".lanes .main-svg").first.wait_for()


def test_a_file_chosen_before_the_pages_script_arrives_is_sent(cast, live_server, page, tmp_path):
    (path := tmp_path / "P01_eda.csv").write_text(eda())
    sign_in_as(page, cast.editor, live_server.url)
    held = []
    page.route(re.compile(r"uploads/upload\."), lambda route: held.append(route))
    page.goto(f"{live_server.url}/s/films/add/", wait_until="commit")
    page.set_input_files("#choose-files", path)
    (script,) = wait_until(lambda: page.wait_for_timeout(20) or held, "the script is asked for")
    script.continue_()
    page.get_by_role("button", name="Review file").wait_for()
    assert Upload.objects.get().path.read_bytes() == path.read_bytes()


def test_a_page_that_is_slower_than_its_polls_is_reloaded_once(demo_lab, page):
    page.goto(demo_lab.url)
    loads, polls = [], []
    page.route(re.compile("sign-in"), lambda route: loads.append(route))  # and never answered
    page.route("**/poll", lambda route: polls.append(route.fulfill(headers={"HX-Refresh": "true"})))
    page.evaluate("setInterval(() => htmx.ajax('GET', '/poll', {swap: 'none'}), 20)")
    wait_until(lambda: page.wait_for_timeout(20) or (loads and len(polls) > 10), "it has polled on")
    assert len(loads) == 1
    page.unroute_all(behavior="ignoreErrors")


def test_the_demos_runs_have_read_its_videos(demo_lab):
    read = demo_lab.python(
        "from studies.recordings.checksums import BRIGHTNESS\n"
        "from studies.runs.models import RunInput\n"
        "rows = RunInput.objects.filter(run__study__slug='demo', run__number=1)\n"
        "print({BRIGHTNESS in row.checksums for row in rows})"
    )
    assert read == "{True}"
