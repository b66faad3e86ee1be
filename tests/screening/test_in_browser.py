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
        page.get_by_label("Speed").select_option(speed)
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
