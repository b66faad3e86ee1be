import pytest

from processing.simulation import simulate
from studies.quality.preprocessing import start_preprocessing
from tests.cast import work
from tests.examples import populate


@pytest.fixture(scope="session")
def simulation():
    return simulate(participants=3, clips=3, clip_s=20, baseline_s=20, channels=("ecg", "eda"))


@pytest.fixture
def study(cast, simulation):
    return populate(cast.study, simulation.study)


@pytest.fixture
def preprocessed(study):
    start_preprocessing(study)
    assert [job.state for job in work()] == ["done"]
    return study
