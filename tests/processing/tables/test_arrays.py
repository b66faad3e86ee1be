import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from processing.arrays import chunks, envelope, open_array, write_array
from processing.errors import InputError


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    values = np.random.default_rng(0).normal(size=1_200_001).astype(np.float32)
    values[5000:9000] = np.nan
    path = tmp_path_factory.mktemp("arrays") / "channel"
    write_array(values, path)
    return values, path


@pytest.mark.parametrize("count", [0, 1, 64, 65, 4097])
def test_samples_come_back(tmp_path, count):
    write_array(np.arange(count, dtype=float), tmp_path / "a")
    assert open_array(tmp_path / "a").tolist() == list(range(count))


def test_a_mapped_file_reads_the_same_in_chunks(stored):
    values, path = stored
    np.testing.assert_array_equal(np.concatenate(list(chunks(open_array(path)))), values)


@given(first=st.integers(0, 1_100_000), span=st.integers(1, 1_300_000), points=st.integers(2, 3000))
def test_an_envelope_is_small_and_misses_no_extreme(stored, first, span, points):
    values, path = stored
    positions, drawn = envelope(path, first, first + span, points)
    inside = values[first : first + span]
    assert len(positions) == len(drawn) <= points + 4
    assert first <= positions.min() <= positions.max() < first + len(inside)
    assert not (inside > np.fmax.reduce(drawn)).any()
    assert not (inside < np.fmin.reduce(drawn)).any()


def test_a_falling_line_never_rises_in_the_envelope(tmp_path):
    write_array(-np.arange(5000.0), tmp_path / "a")
    assert (np.diff(envelope(tmp_path / "a", 0, 5000, 100)[1]) <= 0).all()


def test_a_gap_stays_a_gap_in_the_envelope(stored):
    assert np.isnan(envelope(stored[1], 5500, 8500, 40)[1]).all()


@pytest.mark.parametrize("kept_bytes", [0, 10, 100])
def test_a_cut_file_is_refused(stored, tmp_path, kept_bytes):
    (tmp_path / "a").write_bytes(stored[1].read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match="damaged"):
        open_array(tmp_path / "a")
