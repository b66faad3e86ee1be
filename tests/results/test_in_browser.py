import re

import pytest

from tests.live import wait_until
from tests.requirements import real_file

# On each of the next animation frames, how many seconds the playhead is from the stretch of video
# that has played since the frame before. On a slow machine that stretch is longer.
PLAYHEAD_ERRORS = """async (frames) => {
  const find = (selector) => document.querySelector(selector);
  const [video, lanes, playhead] = ["video", ".lanes", ".playhead"].map(find);
  const plot = lanes.querySelector(".nsewdrag").getBoundingClientRect();
  const [from, to] = lanes.layout.xaxis.range;
  const errors = [];
  while (errors.length < frames) {
    const before = video.currentTime;
    await new Promise(requestAnimationFrame);
    const { left, width } = playhead.getBoundingClientRect();
    const shown = from + ((left + width / 2 - plot.left) / plot.width) * (to - from);
    errors.push(Math.max(before - shown, shown - video.currentTime));
  }
  return errors;
}"""


def click_chart(page, share):
    plot = page.locator(".lanes .nsewdrag").first
    plot.scroll_into_view_if_needed()
    box = plot.bounding_box()
    page.mouse.click(box["x"] + share * box["width"], box["y"] + 10)


def test_case_is_uploaded_trained_and_reviewed(lab, page):
    case = real_file("case-eda.zip")
    with lab.up():
        lab.create_first_account(page)
        page.get_by_role("link", name="New study").click()
        page.get_by_label("Name").fill("CASE")
        page.get_by_role("button", name="Create study").click()
        page.get_by_role("link", name="Add data").last.click()
        page.set_input_files("#choose-files", case)
        page.get_by_role("button", name="Import study").click()
        page.get_by_role("link", name="Open", exact=True).click()

        page.get_by_role("link", name="New run").click()
        page.get_by_role("link", name=re.compile("^Windowed features")).click()
        page.get_by_label("Predict", exact=True).select_option("valence-2")
        page.get_by_role("button", name="Start run").click()
        scores = page.get_by_label("Verdict").locator(".stat b")
        scores.first.wait_for()
        assert "30 participants · 18,930 windows" in page.locator(".page-head").inner_text()
        baselines = [float(text.rstrip("%")) for text in scores.all_inner_texts()[1:]]
        assert baselines == pytest.approx([68.1, 81.1, 81.0, 68.1], abs=0.5)
        page.get_by_role("img", name="Confusion matrix").locator(".heatmaplayer image").wait_for()

        page.get_by_label("Run", exact=True).get_by_role("link", name="Participants").click()
        page.get_by_role("link", name="7", exact=True).click()
        page.get_by_role("link", name="Watch scary-1").click()
        page.locator(".player[data-ready]").wait_for()
        assert "Predicted" in page.locator(".lanes").inner_text()
        click_chart(page, 0.5)
        assert page.locator("[data-part=time]").inner_text().startswith("1:38")
        page.get_by_role("button", name="Play", exact=True).click()  # CASE has no videos
        page.wait_for_function("() => document.querySelector('.player').player.time > 100")


def test_the_video_seeks_and_the_playhead_follows_without_a_redraw(demo_lab, page):
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/demo/")
    page.get_by_role("link", name="scary-1").click()
    page.locator(".player[data-ready]").wait_for()
    page.wait_for_function("() => document.querySelector('video').readyState > 2")
    video = page.locator("video")
    frame_s = page.evaluate("document.querySelector('.player').player.frameS")
    page.evaluate("""() => {
      window.redraws = 0;
      document.querySelector(".lanes").on("plotly_afterplot", () => window.redraws++);
    }""")

    def position():
        return video.evaluate("video => video.currentTime")

    click_chart(page, 0.25)
    assert position() == pytest.approx(video.evaluate("video => video.duration") / 4, abs=0.1)
    assert max(page.evaluate(PLAYHEAD_ERRORS, 3)) < frame_s

    before = position()
    page.keyboard.press("ArrowRight")
    assert position() == pytest.approx(before + 1, abs=1e-3)
    page.keyboard.press(".")
    assert position() // frame_s == (before + 1) // frame_s + 1

    page.keyboard.press("Space")
    for speed in ("1", "4", "0.25"):
        page.get_by_label("Speed").select_option(speed)
        assert max(page.evaluate(PLAYHEAD_ERRORS, 20)) < frame_s
    wait_until(lambda: position() > before + 1 + 2 * frame_s, "the video has played on")
    assert page.evaluate("window.redraws") == 0


def test_the_address_keeps_the_time_and_a_zoomed_span_loops(demo_lab, page):
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/s/demo/")
    trial = page.get_by_role("link", name="scary-1").get_attribute("href")
    page.goto(f"{demo_lab.url}{trial}#t=20.9&span=20-21")
    page.locator(".player[data-ready]").wait_for()
    assert page.locator("[data-part=time]").inner_text() == "0:20.9"
    page.keyboard.press("l")
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('video').currentTime < 20.8")
    page.get_by_role("button", name="Zoom out").click()
    page.wait_for_url(lambda url: "span" not in url)


def test_the_timeline_plays_on_when_the_video_cannot(demo_lab, page):
    demo_lab.sign_in(page)
    page.route("**/media/playable/", lambda route: route.fulfill(body="not a video"))
    page.goto(f"{demo_lab.url}/s/demo/")
    page.get_by_role("link", name="scary-1").click()
    page.get_by_text("This browser cannot play the video.").wait_for()
    page.get_by_role("button", name="Play").click()
    page.locator("[data-part=time]", has_not_text="0:00.").wait_for()
