"""Outside things that some tests need. Without them a test skips; in CI it fails."""

import os
import shutil
from pathlib import Path

import pytest


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")


def real_file(name):
    folder = os.environ.get("VALAB_TEST_DATA")
    if not folder or not (Path(folder) / name).exists():
        missing(f"{name} is not in the folder that VALAB_TEST_DATA names")
    return Path(folder, name).resolve()
