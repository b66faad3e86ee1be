"""Questions that need no trained model: a settings class and a function for each."""

import pkgutil
from dataclasses import dataclass

from processing.analysis.background import Background
from processing.analysis.result import AnalysisResult
from processing.analysis.settings import (
    AnalysisSettings,
    ComparisonSettings,
    RelationSettings,
    SynchronySettings,
    TrialTableSettings,
)
from processing.errors import InputError
from processing.study import Study
from processing.workspace import Workspace


@dataclass(frozen=True)
class AnalysisQuestion:
    title: str
    summary: str
    settings: type[AnalysisSettings]
    answer: str  # "module:function", loaded on first use


QUESTIONS = {
    "differences": AnalysisQuestion(
        "Differences",
        "Does a rating or a bodily response differ between conditions or groups?",
        ComparisonSettings,
        "processing.analysis.differences:answer",
    ),
    "relation": AnalysisQuestion(
        "Relation",
        "Does a measure go with a rating within people, or with a questionnaire between them?",
        RelationSettings,
        "processing.analysis.relation:answer",
    ),
    "synchrony": AnalysisQuestion(
        "Synchrony",
        "Do the viewers' bodies rise and fall together during each stimulus?",
        SynchronySettings,
        "processing.analysis.synchrony:answer",
    ),
    "table": AnalysisQuestion(
        "Trial table",
        "A row for each trial with its ratings, features and quality, for your own statistics.",
        TrialTableSettings,
        "processing.analysis.trial_table:answer",
    ),
}
DEFAULT_QUESTION = "differences"


def question_named(name: str) -> AnalysisQuestion:
    if name not in QUESTIONS:
        raise InputError(f"There is no question “{name}”. Choose from: {', '.join(QUESTIONS)}.")
    return QUESTIONS[name]


def analyse(
    study: Study,
    settings: AnalysisSettings,
    background: Background | None = None,
    workspace: Workspace | None = None,
) -> AnalysisResult:
    """The class of the settings says which question is asked."""
    question = next(each for each in QUESTIONS.values() if each.settings is type(settings))
    answer = pkgutil.resolve_name(question.answer)
    background, workspace, on_pupils = background or Background(), workspace or Workspace(), ""
    if settings.corrects_pupil:
        from processing.features.pupil_light import without_light

        study, on_pupils = without_light(study, background.contents, workspace, together=True)
    result = answer(study, settings, background, workspace)
    if on_pupils and result.report.measures_pupil:
        result.report.methods["Signals"] += f" {on_pupils}"
    return result
