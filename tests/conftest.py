import functools
import zipfile

import pytest
from hypothesis import settings

from tests.requirements import real_file

pytest_plugins = ["tests.cast", "tests.live", "tests.services"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data(tmp_path_factory):
    """`real_data("formats")` is the folder into which formats.zip has been unpacked."""

    @functools.cache
    def unpack(name):
        folder = tmp_path_factory.mktemp(name)
        with zipfile.ZipFile(real_file(f"{name}.zip")) as archive:
            archive.extractall(folder)
        return folder

    return unpack
