from studies.runs.models import Run
from studies.sharing.guest_memory import recipe


def test_a_run_of_version_1_and_its_repeat_are_compared():
    def made_with(**settings):
        return recipe(Run(method="context", target="valence", settings=settings))

    assert made_with(window_s=2) == made_with(window_s=2, correct_pupil=True)
    assert made_with(window_s=2) != made_with(window_s=4)
