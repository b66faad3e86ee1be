"""A final model's file, and applying it to people who gave no ratings.

The file is a zip of `card.json` and `model.skops`. Neither is a pickle: loading builds only the
types that skops trusts, those listed here, and the method's `stored_types`.
"""

import io
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from pydantic import BaseModel
from threadpoolctl import threadpool_limits

from processing.errors import InputError
from processing.evaluation.blinding import blinded, in_order
from processing.evaluation.changed_inputs import refuse_changed_inputs
from processing.evaluation.contract import Description, EarlierClasses
from processing.evaluation.known_clips import ClipMarks, clip_marks, without_reused_codes
from processing.evaluation.protocols import Protocol, Told
from processing.evaluation.result import Predictions
from processing.evaluation.task import Task
from processing.kinds import Kind
from processing.study import Study
from processing.windows import make_windows
from processing.workspace import Workspace

FORMAT_VERSION = 2
MAX_MODEL_BYTES = 2**31
# scikit-learn does not check a tree's indices, so a forged tree could crash the process.
_TRUSTED = (
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
)
# Version 1's types that have moved, each with its fields that were renamed.
_MOVED = {
    "processing.methods.personal_kld.screening.Scaling": (
        "processing.estimators.scaler.Scaler",
        {"medians": "fill", "lows": "centre", "spans": "spread"},
    ),
    "processing.methods.corrnet.training.Coding": (
        "processing.methods.instances.training.Coding",
        {},
    ),
}
_NOW_BY_NAME = "hrv_breathing_rate"  # which "standard" gave in short windows too
_DAMAGED = "This is not a VA Lab model, or it is damaged. Download it again."


class ModelCard(BaseModel, frozen=True):
    """What a saved model is. It names no participant."""

    format_version: int = FORMAT_VERSION
    method: str
    target: str
    protocol: Protocol
    settings: dict[str, Any]
    channels: dict[str, Kind]
    units: dict[str, str]  # by feature
    classes: list[str]
    scale: tuple[float, float] | None
    participants: int
    windows: int
    audience_verdict: str = ""  # from the run that tested it
    clips: dict[str, ClipMarks] = {}  # by code, if it is told the clip

    def obstacle(self, channels: Mapping[str, Kind]) -> str | None:
        """Why the model cannot be applied to a study with these channels."""
        if absent := [key for key in self.channels if key not in channels]:
            return (
                f"The model reads {', '.join(self.channels)}, but these recordings lack "
                f"{', '.join(absent)}; they have {', '.join(channels) or 'no channels'}. "
                "Train a model on the channels that both have."
            )
        return None


@dataclass(frozen=True, eq=False)
class Applied:
    card: ModelCard
    predictions: Predictions
    skipped: dict[str, str]  # why a participant has no predictions
    notes: list[str]


def pack_model(task: Task, model: Any, units: Mapping[str, str], audience_verdict: str) -> bytes:
    import skops.io

    plan, scale = task.plan, task.labels.scale
    card = ModelCard(
        method=plan.description.name,
        target=task.labels.target.name,
        protocol=plan.protocol,
        settings={**plan.spec.settings, "participants": []},
        channels=dict(plan.outline.channels),
        units=dict(units),
        classes=list(task.labels.target.classes),
        scale=(scale.low, scale.high) if scale else None,
        participants=len(np.unique(task.windows.participant[task.rows])),
        windows=len(task.rows),
        audience_verdict=audience_verdict,
        clips=clip_marks(task.windows) if plan.told is Told.CLIP else {},
    )
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("card.json", card.model_dump_json(indent=2))
        archive.writestr("model.skops", skops.io.dumps(model))
    return file.getvalue()


def read_card(file: bytes) -> ModelCard:
    try:
        card = json.loads(_member(file, "card.json"))
        if card["format_version"] > FORMAT_VERSION:
            raise InputError("This model was written by a newer VA Lab. Upgrade to use it.")
        if card["format_version"] == 1 and card["method"] in ("corrnet", "deep"):
            card["settings"]["gaze"] = "position"  # the only way that there was
            if card["settings"]["downsample"] == "auto":
                card["settings"]["downsample"] = "low-pass"  # of raw EMG too
        if card["format_version"] == 1 and card["method"] == "features":
            card["settings"]["features"].append(_NOW_BY_NAME)
        return ModelCard.model_validate(card)
    except (KeyError, TypeError, ValueError):
        raise InputError(_DAMAGED) from None


def predict_study(
    description: Description[Any],
    file: bytes,
    study: Study,
    workspace: Workspace,
    earlier: EarlierClasses | None = None,
) -> Applied:
    card, study = read_card(file), in_order(study)
    if obstacle := card.obstacle(study.channels):
        raise InputError(obstacle)
    settings = description.settings.parse(card.settings)
    windows = make_windows(study, settings.window_s, settings.step_s)
    skipped = dict.fromkeys(study.participants, "No stimulus trial holds the model's window.")
    for person in study.participants:
        visits = [visit for visit in study.visits if visit.participant == person]
        own = {study.channel_key(s): s.kind for visit in visits for s in visit.signals}
        if obstacle := card.obstacle(own):
            skipped[person] = obstacle
            windows = windows[windows.participant != person]
    skipped |= dict.fromkeys(windows.participant.tolist(), "No window has a usable signal.")
    nobody = f"The model fits nobody here. {' '.join(sorted(set(skipped.values())))}"
    if not len(windows):
        raise InputError(nobody)

    method = description.load()(
        settings, card.protocol, card.channels, workspace.part(0, 0.9), earlier
    )
    model = _unpack(file, method.stored_types)
    with threadpool_limits(1):
        visible = blinded(windows, card.target == "condition")
        visible, notes = without_reused_codes(visible, card.clips)
        prepared = method.prepare(visible)
        if not len(rows := np.flatnonzero(prepared.usable)):
            raise InputError(nobody)
        _check_units(card.units, prepared.units)
        if card.format_version == 1:
            # Some models keep only the features that they chose. A dict's `keys` is not that.
            features = card.units if isinstance(model, dict) else getattr(model, "keys", card.units)
            units = {key: card.units.get(key, "") for key in features}
            refuse_changed_inputs(units, card.channels, study, workspace)
        answer = method.predict(model, prepared.data, rows)
    predictions = Predictions.unscored(windows[rows], answer)
    answered = set(predictions.participant.tolist())
    skipped = {person: why for person, why in skipped.items() if person not in answered}
    return Applied(card, predictions, skipped, [*prepared.notes, *notes])


def _check_units(trained: Mapping[str, str], given: Mapping[str, str]) -> None:
    for key, unit in trained.items():
        if given.get(key, unit) != unit:
            raise InputError(
                f"The model reads {key} in {unit}, but these recordings give {given[key]}. "
                "Correct the unit, or train a model that normalises against the person."
            )


def _unpack(file: bytes, stored_types: tuple[type, ...]) -> Any:
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    trusted = [*_TRUSTED, *(f"{each.__module__}.{each.__name__}" for each in stored_types)]
    try:
        return skops.io.loads(_upgraded(file), trusted=trusted)
    except UntrustedTypesFoundException as error:
        raise InputError(f"This model holds something that VA Lab does not load. {error}") from None
    except (BadZipFile, KeyError, json.JSONDecodeError):
        raise InputError(_DAMAGED) from None


def _upgraded(file: bytes) -> bytes:
    """The model in today's format. skops lists its objects in `schema.json`."""

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if moved := _MOVED.get(f"{node.get('__module__')}.{node.get('__class__')}"):
            node["__module__"], _, node["__class__"] = moved[0].rpartition(".")
            fields = node["content"]["content"]
            node["content"]["content"] = {moved[1].get(name, name): fields[name] for name in fields}
        return node

    model = _member(file, "model.skops")
    if read_card(file).format_version == FORMAT_VERSION:
        return model
    upgraded = io.BytesIO()
    with ZipFile(io.BytesIO(model)) as old, ZipFile(upgraded, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=renamed)).encode()
            new.writestr(name, content)
    return upgraded.getvalue()


def _member(file: bytes, name: str) -> bytes:
    try:
        with ZipFile(io.BytesIO(file)) as archive:
            if archive.getinfo(name).file_size > MAX_MODEL_BYTES:
                raise InputError("This model is larger than the limit of 2 GB.")
            return archive.read(name)
    except (BadZipFile, KeyError):
        raise InputError(_DAMAGED) from None
