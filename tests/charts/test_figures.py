from processing.findings import Axis, Chart, ChartSeries
from studies.charts.figures import chart_figure


def test_no_other_series_takes_the_models_colour():
    series = [ChartSeries(name="", mark="points", x=[1], y=[1], colour=c) for c in (None, "model")]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    # The stylesheet makes "@series-0" the accent colour.
    assert [trace["marker"]["color"] for trace in figure["data"]] == ["@series-1", "@accent"]


def test_the_models_colour_stays_its_own_among_many_series():
    series = [
        ChartSeries(name="", mark="line", x=[1], y=[1], colour=c) for c in ["model", *[None] * 9]
    ]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    assert "@series-0" not in [trace["marker"]["color"] for trace in figure["data"]]


def test_series_of_points_differ_in_shape_as_well_as_colour():
    series = [
        ChartSeries(name="", mark="points", x=[1], y=[1], colour=c) for c in (None, None, "model")
    ]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    assert len({trace["marker"].get("symbol", "circle") for trace in figure["data"]}) == 3
