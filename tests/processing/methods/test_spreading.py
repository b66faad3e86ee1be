"""A run that is shared among a team gives what one process gives, to the last bit."""

from dataclasses import dataclass, field
from unittest.mock import Mock

import numpy as np
import pytest

from processing.evaluation.spreading import Team
from processing.methods import describe, method_names
from processing.methods.running import assist, run
from processing.workspace import Cache, Workspace
from tests.processing.methods.registry import quick_spec, small_study


@dataclass
class Member(Team):
    """Takes every `stride`th unit that is not finished, from the last backwards."""

    stored: dict
    stride: int = 1
    taken: list = field(default_factory=list)

    @property
    def leads(self):
        return self.stride == 1

    def has_work(self, stage):
        return True

    def take(self, stage, count, most):
        free = [n for n in range(count - 1, -1, -self.stride) if (stage, n) not in self.stored]
        self.taken += [(stage, number) for number in free[:most]]
        return free[:most]

    def finish(self, stage, number, answer=None):
        self.stored[stage, number] = answer

    def finished(self, stage):
        return {number for name, number in self.stored if name == stage}

    def answers(self, stage, numbers):
        return {number: self.stored[stage, number] for number in numbers}

    def wait(self):
        raise AssertionError("Nothing is left to wait for.")


@pytest.mark.parametrize("name", method_names())
def test_a_shared_run_equals_a_whole_one(name, tmp_path, monkeypatch):
    # CorrNet reports how long a prediction took.
    monkeypatch.setattr("processing.methods.corrnet.method.time", Mock(perf_counter=float))
    protocol = "as-published" if describe(name).paper else ""  # it includes a strict twin
    study, spec = small_study(), quick_spec(name, protocol)
    workspace = Workspace(Cache(tmp_path), threads=2)
    assistant = Member({}, stride=2)
    leader = Member(assistant.stored)

    assist(study, spec, workspace, None, assistant)
    shared, whole = run(study, spec, workspace, None, leader), run(study, spec)

    assert any(assistant.stored[unit] for unit in assistant.taken)
    assert not set(leader.taken) & set(assistant.taken)
    assert shared.summary == whole.summary
    assert shared.sections == whole.sections
    assert shared.tracks == whole.tracks
    for one, other in ((shared, whole), (shared.twin or shared, whole.twin or whole)):
        np.testing.assert_equal(vars(one.predictions), vars(other.predictions))
