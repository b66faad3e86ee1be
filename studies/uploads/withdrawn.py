"""The part of a plan that is about people who withdrew, and so is neither saved nor logged."""

import re
from dataclasses import replace

from processing.layouts.plan import StudyPlan
from studies.access.models import Study
from studies.catalog.withdrawn_codes import WithdrawnCodes
from studies.pages.wording import counted

_REASON = "Its participant withdrew. Only an owner can register their code again."


class Withdrawn:
    """`questions` gives the reason for each of their own files."""

    def __init__(self, study: Study, plan: StudyPlan) -> None:
        gone, self._plan = WithdrawnCodes(study), plan
        named = (*(one.code for one in plan.participants), *(one.participant for one in plan.files))
        self.codes = {code for code in named if code and code in gone}
        self.questions = {f.place: _REASON for f in plan.files if f.participant in self.codes}

    @property
    def summary(self) -> str:
        count = counted(len(self.codes), "participant")
        return f" Left out {count} who withdrew." if self.codes else ""

    def left_out(self) -> StudyPlan:
        """Its visits are still everyone's, since each tells whose it is only when it is read."""
        plan, words = self._plan, map(re.escape, (*self.codes, *self.questions))
        theirs = re.compile(rf"(?<![^\W_])({'|'.join(words) or '(?!)'})(?![^\W_])")
        return replace(
            plan,
            participants=tuple(one for one in plan.participants if one.code not in self.codes),
            notes=tuple(note for note in plan.notes if not theirs.search(note)),
            questions=tuple(one for one in plan.questions if one.file not in self.questions),
        )
