"""What a CorrNet run shows besides its scores: its training, and how much of the clip it holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from processing.evaluation.contract import Report
from processing.evaluation.metrics import confusion
from processing.evaluation.outcome import Outcome
from processing.findings import Axis, Block, Heatmap, Section, Size, Table, Text
from processing.methods.corrnet.figures import CLIP_CHANCE, CLIP_READ, INSTANCE_MS
from processing.methods.corrnet.settings import CorrNetSettings
from processing.methods.instances.overfitting import training_against_test
from processing.methods.instances.streams import Stream
from processing.methods.instances.training import loss_chart
from processing.signals import Floats, Ints, Mask, Texts

_MOST_CLIPS_DRAWN = 40


@dataclass(frozen=True, eq=False)
class FoldDetails:
    """The masks and `clip_read` have an entry for each test window."""

    losses: list[Floats]  # for each modality
    clip_seen: Mask
    clip_read: Texts
    own_cca: Mask
    seconds_per_instance: float
    training_score: float = np.nan


def corrnet_report(
    settings: CorrNetSettings, modalities: Sequence[Sequence[Stream]], outcomes: Sequence[Outcome]
) -> Report:
    outcome = outcomes[0]
    folds: list[FoldDetails] = [prediction.details for _, prediction in outcome.folds]
    milliseconds = 1000 * float(np.median([fold.seconds_per_instance for fold in folds]))
    fit, figures = training_against_test(outcomes, lambda answer: answer.details.training_score)
    sections = [Section(title="The model", blocks=[*_model(settings, modalities, folds), fit])]
    figures[INSTANCE_MS] = milliseconds

    seen = np.concatenate([fold.clip_seen for fold in folds])
    tested = np.concatenate([fold.test for fold, _ in outcome.folds])
    shown = outcome.windows.stimulus[tested][seen]
    clips, counts = np.unique(shown, return_counts=True)
    if len(clips) > 1:
        read = np.concatenate([fold.clip_read for fold in folds])[seen]
        figures[CLIP_READ] = float(np.mean(read == shown))
        figures[CLIP_CHANCE] = float(counts.max() / counts.sum())
        blocks = _clip_reading(shown, read, figures[CLIP_READ], figures[CLIP_CHANCE])
        sections.append(Section(title="The clip in the features", blocks=blocks))

    notes = []
    pooled = sum(int((~fold.own_cca).sum()) for fold in folds)
    if settings.correlation == "per-stimulus" and pooled:
        notes.append(
            f"{pooled:,} of {len(tested):,} test windows came from clips that training did not "
            "cover. They went through one CCA pooled over the training clips, and its own "
            "classifier."
        )
    if settings.correlation == "pooled":
        notes.append("All clips shared one CCA, so the model was not told the clip.")
    elif settings.correlation == "per-stimulus":
        notes.append("To see what the signals tell without the clip, set correlation to pooled.")
    return Report(sections, notes=notes, figures=figures)


def _model(
    settings: CorrNetSettings, modalities: Sequence[Sequence[Stream]], folds: list[FoldDetails]
) -> list[Block]:
    names = [", ".join(map(str, streams)) for streams in modalities]
    correlation = settings.correlation.replace("-", " ")
    stages = {
        "First modality": names[0],
        "Second modality": names[1],
        "Instance": f"{settings.length} samples at {settings.rate_hz:g} Hz",
        "Auto-encoders": f"{settings.latent} maps, kernel {settings.kernel}; at most "
        f"{settings.max_epochs} epochs on {settings.max_training_windows:,} instances"
        if settings.autoencoder
        else "None",
        "CCA": f"{settings.cca_components} components a modality, {correlation}"
        if settings.correlation != "none"
        else "None",
    }
    columns = [Axis(label=label, format="text") for label in ("Stage", "In this run")]
    blocks: list[Block] = [
        Table(title="Stages", columns=columns, rows=[list(row) for row in stages.items()])
    ]
    pairs = list({id(fold.losses[0]): fold.losses for fold in folds if fold.losses}.values())
    for number, curves in enumerate(zip(*pairs, strict=True)):
        title = f"Auto-encoder {number + 1}"
        blocks.append(loss_chart(title, "Binary cross-entropy", list(curves)))
    return blocks


def _clip_reading(shown: Texts, read: Texts, share: float, chance: float) -> list[Block]:
    blocks: list[Block] = [
        Text(
            title="How well the clip can be read",
            text=f"From the same features, the same classifier names the clip in {share:.0%} of "
            f"test windows; always naming the commonest gives {chance:.0%}. The more of the clip "
            "the features hold, the more of the score can come from how people usually rate it.",
            warning=share > (1 + chance) / 2,
        )
    ]
    clips, codes = np.unique([shown, read], return_inverse=True)
    if len(clips) <= _MOST_CLIPS_DRAWN:
        counts = confusion(codes[0], codes[1], len(clips))
        blocks.append(confusion_heatmap(CLIP_READ, clips.tolist(), counts, "half"))
    return blocks


def confusion_heatmap(title: str, names: Sequence[str], counts: Ints, size: Size) -> Heatmap:
    return Heatmap(
        title=title,
        x=Axis(label="Predicted", format="text"),
        y=Axis(label="True", format="text"),
        z=Axis(label="Share of the row", format="percent", limits=(0, 1)),
        columns=list(names),
        rows=list(names),
        values=(counts / counts.sum(axis=1, keepdims=True).clip(min=1)).tolist(),
        size=size,
    )
