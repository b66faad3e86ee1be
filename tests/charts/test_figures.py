from processing.findings import Axis, Chart, Series, Table
from studies.charts.figures import chart_figure
from studies.charts.templatetags.findings import show_blocks


def test_no_other_series_takes_the_models_colour():
    series = [Series(name="", mark="points", x=[1], y=[1], colour=c) for c in (None, "model")]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    # The stylesheet makes "@series-0" the accent colour.
    assert [trace["marker"]["color"] for trace in figure["data"]] == ["@series-1", "@accent"]


def test_the_models_colour_stays_its_own_among_many_series():
    series = [Series(name="", mark="line", x=[1], y=[1], colour=c) for c in ["model", *[None] * 9]]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    assert "@series-0" not in [trace["marker"]["color"] for trace in figure["data"]]


def test_long_category_names_break_into_lines_and_stay_text():
    series = [Series(name="", mark="bars", x=["low valence, <b>high</b>", "calm"], y=[1, 2])]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    assert figure["layout"]["xaxis"]["labelalias"] == {
        "low valence, &lt;b&gt;high&lt;/b&gt;": "low valence,<br>&lt;b&gt;high&lt;/b&gt;"
    }


def test_a_column_of_whole_numbers_has_no_decimals():
    table = Table(title="", columns=[Axis(), Axis()], rows=[[5.0, 0.0], [20.0, 0.25]])
    [item] = show_blocks([table])["items"]
    assert [[cell[0] for cell in row] for row in item["rows"]] == [["5", "0.000"], ["20", "0.250"]]
