"""The viewer's script, against the real server and worker."""

import pytest
from playwright.sync_api import expect

from tests.live import PATIENCE_S

PATIENCE = {"timeout": PATIENCE_S * 1000}
_SETUP = """
from studies.access.studies import create_study
from studies.recordings.models import Channel
from tests.examples import populate
study = populate(create_study(None, "Viewer", "viewer"), participants=1, channels=("ecg",))
print(Channel.objects.of(study).get().pk)
"""
_BEATS = """() => document.querySelector(".lanes").data
    .filter((trace) => /beats|by hand/i.test(trace.name)).flatMap((trace) => trace.x)
    .sort((one, other) => one - other)"""


def test_beats_and_artefacts_are_edited_by_keyboard_and_by_mouse(demo_lab, page):
    channel_id = demo_lab.python(_SETUP)
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/viewer/quality/channels/{channel_id}/?from=20&to=30")
    page.get_by_role("button", name="Clean now").click()
    page.get_by_text("Quality 1").or_(page.get_by_text("Quality 9")).wait_for()
    page.wait_for_function(f"() => document.querySelector('.lanes').data && ({_BEATS})().length")
    before = page.evaluate(_BEATS)

    def after(outcome):
        expect(page.locator("[data-part=said]")).to_contain_text(outcome, **PATIENCE)
        return page.evaluate(_BEATS)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def point(time_s):
        box = page.locator(".nsewdrag").nth(2).bounding_box()
        return box["x"] + (time_s - 20) / 10 * box["width"], box["y"] + 20

    def drag(from_s, to_s):
        page.mouse.move(*point(from_s))
        page.mouse.down()
        page.mouse.move(*point(to_s), steps=3)
        page.mouse.up()

    page.locator(".timeline").focus()
    chosen = next(beat for beat in before if beat > 25)
    others = [beat for beat in before if beat != chosen]
    press("k", "m", "ArrowRight", "ArrowRight", "m")
    assert after("Moved a beat") == pytest.approx(sorted([*others, chosen + 0.05]))
    press("Delete")
    assert after("Deleted a beat") == pytest.approx(others)
    press("z", "z")
    assert after("Undone: moved") == pytest.approx(before)
    press("a", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "a")
    assert len(after("Marked an artefact")) < len(before)
    press("z")
    after("Undone: marked")
    page.wait_for_function(f"() => ({_BEATS})().length === {len(before)}")

    page.get_by_role("button", name="Edit beats").click()
    drag(before[2], before[2])
    assert after("Deleted a beat") == pytest.approx([*before[:2], *before[3:]])
    drag(before[2] + 0.2, before[2] + 0.2)
    assert after("Added a beat")[2] == pytest.approx(before[2] + 0.2, abs=0.02)
    drag(before[2] + 0.2, before[2])
    assert after("Moved a beat") == pytest.approx(before, abs=0.02)
    page.get_by_role("button", name="Mark artefact").click()
    drag(26, 29)
    assert not [beat for beat in after("Marked an artefact") if 26.1 < beat < 28.9]

    page.get_by_label("Reason to exclude this channel").fill("Loose lead")
    press("Enter")
    page.get_by_text("is excluded").wait_for()
    assert "from=20" in page.url
    demo_lab.wait_for_jobs()
