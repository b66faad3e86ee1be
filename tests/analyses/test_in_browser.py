"""From a real study's zip to its published effect, in a real browser."""

from tests.requirements import real_file


def steps_to_the_effect(page):
    """Each is one click or one entry."""
    sidebar = page.get_by_role("navigation", name="Study")
    return [
        lambda: sidebar.get_by_role("link", name="Add data").click(),
        lambda: page.set_input_files("input[type=file] >> nth=0", real_file("mimicry.zip")),
        lambda: page.get_by_role("button", name="Import study").click(),
        lambda: page.get_by_role("link", name="Open", exact=True).click(timeout=120_000),
        lambda: sidebar.get_by_role("link", name="Analyses").click(),
        lambda: page.get_by_role("link", name="New analysis").click(),
        lambda: page.get_by_label("Measure", exact=True).select_option(
            label="EMG corrugator: mean activity"
        ),
        lambda: page.get_by_label("From (s)").fill("2"),
        lambda: page.get_by_label("To (s)").fill("4"),
        lambda: page.get_by_label("Baseline", exact=True).select_option("before"),
        lambda: page.get_by_label("Change from the baseline").select_option("log-ratio"),
        lambda: page.get_by_role("button", name="Analyse").click(),
    ]


def test_the_published_effect_takes_under_15_clicks_and_entries(demo_lab, page):
    demo_lab.sign_in(page)
    page.goto(f"{demo_lab.url}/new-study/")
    page.get_by_label("Name").fill("Mimicry")
    page.get_by_label("Name").press("Enter")
    steps = steps_to_the_effect(page)
    assert len(steps) < 15
    for step in steps:
        step()
        page.wait_for_load_state()
    results = page.get_by_role("region", name="Results")
    results.get_by_text("It was higher for angry than for happy").wait_for(timeout=120_000)
    page.get_by_role("img", name="Response over time").locator(".main-svg").first.wait_for()
    page.context.grant_permissions(["clipboard-read"])
    results.get_by_role("button", name="Copy").click()
    assert "t(36) = 2.9" in page.evaluate("navigator.clipboard.readText()")
