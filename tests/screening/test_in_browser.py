import re

import pytest

from processing.simulation import simulate
from tests.live import watched_page
from tests.results.test_in_browser import PLAYHEAD_ERRORS


def open_the_storm(lab, page):
    lab.sign_in(page)
    page.goto(f"{lab.url}/s/demo/")
    page.get_by_role("link", name="Screening room").first.click()
    page.get_by_role("link", name="The storm").click()
    page.locator(".player[data-ready]").wait_for()
    page.wait_for_function("() => document.querySelector('video').readyState > 2")


def position(page):
    return page.locator("video").evaluate("video => video.currentTime")


def test_moments_jump_to_the_planted_events_and_the_address_keeps_the_view(demo_lab, page):
    open_the_storm(demo_lab, page)
    found_s = []
    for moment in page.get_by_role("button", name=re.compile("^Arousal turns up")).all():
        moment.click()
        found_s.append(position(page))
    for event_s in simulate(1, 6, 60, ("eda",), conditions=3).clips[1].events_s:
        assert any(0 < time_s - event_s < 2 for time_s in found_s)

    page.wait_for_url(re.compile(rf"#t={found_s[-1]:.1f}"))
    page.get_by_label("Split by").select_option("gender")
    page.wait_for_url(re.compile("split=gender"))
    page.locator(".player[data-ready]").wait_for()
    assert "female (4)" in page.locator(".lanes").inner_text()
    assert position(page) == pytest.approx(found_s[-1], abs=0.01)

    page.evaluate("""() => {
      window.redraws = 0;
      document.querySelector(".lanes").on("plotly_afterplot", () => window.redraws++);
    }""")
    page.locator(".strip").click(position={"x": 1, "y": 5})
    page.get_by_role("button", name="Play", exact=True).click()
    frame_s = page.evaluate("document.querySelector('.player').player.frameS")
    for speed in ("1", "4"):
        page.get_by_label("Speed", exact=True).select_option(speed)
        assert max(page.evaluate(PLAYHEAD_ERRORS, 20)) < frame_s
    assert page.evaluate("window.redraws") == 0


def test_a_scene_is_named_on_a_phone_and_zooms_the_timeline(demo_lab, browser):
    with watched_page(browser, viewport={"width": 390, "height": 800}) as page:
        open_the_storm(demo_lab, page)
        page.get_by_label("Scene name").fill("First strike")
        page.get_by_label("From", exact=True).fill("6")
        page.get_by_label("To", exact=True).fill("0:18")
        page.get_by_role("button", name="Add scene").click()
        page.locator(".track .scene").click()
        page.wait_for_url(re.compile("span=6.00-18.00"))
        scene, strip = (page.locator(part).bounding_box() for part in (".track .scene", ".strip"))
        assert scene["width"] == pytest.approx(strip["width"], abs=2)
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_the_view_outlasts_a_split_and_a_visit_and_its_link_holds_the_time(demo_lab, browser):
    options = {"viewport": {"width": 1280, "height": 800}}
    with watched_page(
        browser, permissions=["clipboard-read", "clipboard-write"], **options
    ) as page:
        open_the_storm(demo_lab, page)
        page.evaluate("document.querySelector('.player').player.timeline.zoom([5, 50])")
        page.get_by_role("button", name="Play", exact=True).click()
        page.wait_for_function("() => document.querySelector('video').currentTime > 1")
        page.get_by_role("button", name="Copy link").click()
        link = page.evaluate("navigator.clipboard.readText()")
        copied_s = float(re.search(r"#t=([\d.]+)&span=5.00-50.00$", link)[1])
        assert copied_s > 1

        page.get_by_label("Split by").select_option("gender")
        page.wait_for_url(re.compile("split=gender"))
        page.locator(".player[data-ready]").wait_for()
        assert (split_s := position(page)) >= copied_s
        page.keyboard.press("ArrowLeft")
        assert position(page) == pytest.approx(split_s - 1, abs=0.01)
        assert page.get_by_label("Split by").input_value() == "gender"

        page.get_by_role("link", name="Rating quality").click()
        page.get_by_role("link", name="Watch").click()
        page.locator(".player[data-ready]").wait_for()
        assert position(page) == pytest.approx(split_s - 1, abs=0.01)
        assert page.get_by_role("button", name="Zoom out").is_visible()

        page.evaluate("scrollBy(0, 600)")
        assert page.get_by_role("button", name="Play", exact=True).evaluate("""button => {
          const { x, y } = button.getBoundingClientRect();
          return button.contains(document.elementFromPoint(x + 10, y + 10));
        }""")


def test_a_note_that_cannot_be_sent_says_so_and_keeps_its_text(demo_lab, page):
    open_the_storm(demo_lab, page)
    name, add = page.get_by_label("Scene name"), page.get_by_role("button", name="Add scene")
    name.fill("Second strike")
    page.get_by_label("Comment", exact=True).fill("Loud")
    page.get_by_role("button", name="Add comment").click()
    page.locator(".comment", has_text="Loud").wait_for()
    assert page.get_by_label("Comment", exact=True).input_value() == ""

    page.context.set_offline(True)
    add.click()
    page.get_by_text("the lab cannot be reached").wait_for()
    page.context.set_offline(False)
    page.context.clear_cookies(name="sessionid")
    add.click()
    page.get_by_text("you are signed out").wait_for()
    assert name.input_value() == "Second strike"

    demo_lab.sign_in(page.context.new_page())
    add.click()
    page.locator(".track .scene", has_text="Second strike").wait_for()
    assert name.input_value() == ""
