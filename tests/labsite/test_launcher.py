from unittest.mock import Mock

import pytest

from labsite.launcher import LabProcess
from processing.errors import InputError


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # a lifeline stays open to the last
def test_a_process_that_keeps_stopping_is_given_up(monkeypatch):
    monkeypatch.setattr("labsite.launcher.time", Mock(monotonic=float))  # all within the minute
    with LabProcess("version") as process:
        for _ in range(4):
            process.child.wait()
            process.restart_if_stopped()
        process.child.wait()
        with pytest.raises(InputError, match="`valab version` stopped with status 0, and keeps"):
            process.restart_if_stopped()
