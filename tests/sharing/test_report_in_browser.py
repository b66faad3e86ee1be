"""The report with the network off, and the downloads that it shares with every page."""

import csv
import io
from xml.etree import ElementTree

import pytest
from PIL import Image

from processing.findings import Axis, Chart, ChartSeries, Heatmap, Section, Table
from studies.sharing import disclosure
from tests import examples
from tests.live import watched_page
from tests.sharing.downloads import download

ODD = '=1+1 <b>&amp; "µ", 50%_#$ \\input{x} </script>'
TEXT = Axis(label="Name", format="text")
LINE = ChartSeries(
    name=ODD, mark="line", x=[0, 1, 2], y=[2, None, 4], low=[1, None, 3.5], high=[3, None, 5]
)
BARS = ChartSeries(name="Bars", mark="bars", x=[ODD], y=[0.5], low=[0.25], high=[0.6])
BLOCKS = [
    Chart(title="../Curve: µ", x=Axis(label="Time (s)"), y=Axis(label="Level"), series=[LINE]),
    Chart(title="Sideways", x=TEXT, y=Axis(label="Gain"), series=[BARS], horizontal=True),
    Heatmap(
        title="Cells",
        x=TEXT,
        y=Axis(label="Row"),
        z=Axis(label="Share"),
        columns=["007", "b"],
        rows=["r"],
        values=[[0.5, None]],
    ),
    Table(
        title="Odd & table",
        columns=[TEXT, Axis(label="@η², χ², log₁₀", format="percent")],
        rows=[[ODD, -0.123456], ["[b]", None]],
    ),
]


@pytest.fixture
def report(cast, browser, tmp_path, monkeypatch):
    study = examples.populate(cast.study, participants=5)
    study.name = ODD
    study.save()
    run = examples.finished_run(study, "valence-2")
    monkeypatch.setattr(disclosure, "run_sections", lambda *_: [Section(title=ODD, blocks=BLOCKS)])
    chosen = {"runs": run.pk, "stimuli": examples.trial(study).stimulus_id}
    response = cast.viewer.post("/s/films/share/report/", chosen)
    assert response["Content-Disposition"].startswith('attachment; filename="films-report-')
    assert study.audit_entries.filter(action="Downloaded a report").exists()
    (path := tmp_path / "report.html").write_bytes(response.content)

    with watched_page(browser, offline=True) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(path.as_uri())
        page.wait_for_function(
            "() => [...document.querySelectorAll('.chart')].every((c) => c.querySelector('svg'))"
        )
        yield page
    assert [url for url in asked if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def rows(page, title):
    return list(csv.reader(io.StringIO(download(page, title, "CSV")[1].decode("utf-8-sig"))))


def test_report_draws_prints_and_downloads_offline(report):
    assert report.locator("h1").inner_text() == ODD
    charts, tables = (report.locator(each).count() for each in (".chart", ".block table"))
    assert charts == 7
    assert report.locator(".downloads").count() == charts + tables
    assert report.get_by_text("Signals and filters.").is_visible()

    name, png = download(report, "../Curve: µ", "PNG")
    assert name == "curve-µ.png"
    assert Image.open(io.BytesIO(png)).width > 1900
    drawn = ElementTree.fromstring(download(report, "Sideways", "SVG")[1])
    assert ODD in " ".join(drawn.itertext())  # on however many lines it takes
    assert rows(report, "../Curve: µ") == [
        ["Series", "Time (s)", "Level", "Level, lower", "Level, upper"],
        [f"'{ODD}", "0", "2", "1", "3"],
        [f"'{ODD}", "1", "", "", ""],
        [f"'{ODD}", "2", "4", "3.5", "5"],
    ]
    assert rows(report, "Sideways")[1] == ["Bars", "0.5", "0.25", "0.6", f"'{ODD}"]
    assert rows(report, "Cells") == [["Name", "Row", "Share"], ["007", "r", "0.5"], ["b", "r", ""]]
    assert rows(report, "Odd & table") == [
        ["Name", "'@η², χ², log₁₀"],
        [f"'{ODD}", "-0.123456"],
        ["[b]", ""],
    ]
    latex = download(report, "Odd & table", "LaTeX")[1].decode()
    assert r"\caption{Odd \& table.}" in latex
    assert r"@$\eta$², $\chi$², log$_1$$_0$" in latex
    assert r"50\%\_\#\$ \textbackslash{}input\{x\} \textless{}/script\textgreater{}" in latex
    assert "& $-$12.3\\% \\\\\n    {[}b{]} &" in latex

    report.set_viewport_size({"width": 703, "height": 1000})  # A4 within its margins
    report.emulate_media(media="print")
    report.wait_for_function("() => document.documentElement.scrollWidth <= 703")  # charts refit
    assert report.locator(".downloads:visible").count() == 0
