from processing.findings import Axis, Chart, Series
from studies.charts.figures import chart_figure


def test_no_other_series_takes_the_models_colour():
    series = [Series(name="", mark="points", x=[1], y=[1], colour=c) for c in (None, "model")]
    figure = chart_figure(Chart(title="", x=Axis(), y=Axis(), series=series))
    # The stylesheet makes "@series-0" the accent colour.
    assert [trace["marker"]["color"] for trace in figure["data"]] == ["@series-1", "@accent"]
