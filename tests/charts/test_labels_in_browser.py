"""Category names fit the width that a chart really has."""

import pytest
from django.contrib.staticfiles import finders
from django.template import Context, Template

from processing.findings import Axis, Chart, ChartSeries, Heatmap
from tests.live import watched_page

PAGE = Template("""{% extends "base.html" %}{% load findings %}
{% block head %}{% include "parts/chart_scripts.html" %}{% endblock %}
{% block content %}{% show_blocks blocks %}{% endblock %}""")
QUADRANTS = [f"{v} valence, {a} arousal" for v in ("low", "high") for a in ("low", "high")]
FEATURE = "Skin conductance: <b>Wavelet</b> phasic zero crossings & their spread" * 2
AXES = {"title": "Figure", "x": Axis(label="Across"), "y": Axis(label="Up")}
BLOCKS = [
    Heatmap(**AXES, z=Axis(), columns=QUADRANTS, rows=QUADRANTS, values=[[0.5] * 4] * 4),
    Chart(**AXES, series=[ChartSeries(name="", mark="bars", x=QUADRANTS, y=[15_000] * 4)]),
    Chart(**AXES, series=[ChartSeries(name="", mark="bars", x=[FEATURE], y=[1])], horizontal=True),
]


def serve(route):
    _, static, name = route.request.url.partition("/static/")
    if static:
        route.fulfill(path=finders.find(name))
    else:
        route.fulfill(content_type="text/html", body=PAGE.render(Context({"blocks": BLOCKS})))


@pytest.mark.parametrize("width", [390, 1060])
def test_names_break_into_level_lines_and_leave_room_for_the_data(browser, width):
    with watched_page(browser, viewport={"width": width, "height": 900}) as page:
        page.route("**/*", serve)
        page.goto("http://localhost/")
        bars = page.locator(".chart").last
        name = bars.locator(".ytick text")
        name.wait_for()

        ticks = page.locator(".xtick text", has_text="valence").all()
        turns = [tick.get_attribute("transform") for tick in ticks]
        assert len(turns) == 2 * len(QUADRANTS)
        assert not any("rotate" in turn for turn in turns)
        assert " ".join(name.locator(".line").all_text_contents()) == FEATURE
        assert name.bounding_box()["width"] < bars.bounding_box()["width"] / 2
