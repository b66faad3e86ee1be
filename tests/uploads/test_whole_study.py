"""The page names the layout that an import would take."""

import zipfile

import pytest

from processing.layouts.signs import PLAIN
from studies.uploads.whole_study import layout_of


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        ("a/trials.csv a/recordings/P1/eda.csv", PLAIN),
        ("a/trials.csv b/recordings/P1/eda.csv", None),
        ("trials.pdf recordings/P1/eda.csv", None),
        ("trials.csv trials.tsv recordings/P1/eda.csv", PLAIN),
        ("trials.csv recordings/interpolated/physiological/sub_1.csv", PLAIN),
        ("interpolated/annotations/sub_1.csv", "the CASE data set"),
        ("dataset_description.json sub-01/beh/events.tsv", "a BIDS data set"),
        ("a/dataset_description.json b/sub-01/eda.csv", None),
        ("S2/S2.pkl", "the WESAD data set"),
        ("__MACOSX/S2/S2.pkl", None),
        ("Sessions/2/session.xml", "the MAHNOB-HCI data set"),
    ],
)
def test_a_zip_is_known_by_its_names(tmp_path, names, layout):
    with zipfile.ZipFile(path := tmp_path / "study.zip", "w") as archive:
        for name in names.split():
            archive.writestr(name, "")
    assert layout_of(path) == layout
