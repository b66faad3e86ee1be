"""CorrNet's settings."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from processing.methods.instances.settings import (
    ADVANCED,
    BatchSize,
    InstanceSettings,
    MaxEpochs,
    MaxTrainingWindows,
)
from processing.settings import Names

_MOST_DEFAULT_MAPS = 400  # the encoder's cost grows with the cube of an instance's samples
_MOST_BATCH_VALUES = 150_000_000


def _size(title: str, description: str, default: int, low: int, high: int) -> Any:
    return Field(
        default, ge=low, le=high, title=title, description=description, json_schema_extra=ADVANCED
    )


class CorrNetSettings(InstanceSettings):
    first_modality: Names = Field(
        (),
        title="First modality",
        description="Channels that one auto-encoder reads. None chosen: grouped by body system.",
        json_schema_extra={"options": "channels", **ADVANCED},
    )
    second_modality: Names = Field(
        (),
        title="Second modality",
        description="Channels that the other reads. None chosen: all the rest.",
        json_schema_extra={"options": "channels", **ADVANCED},
    )
    correlation: Literal["auto", "per-stimulus", "pooled", "none"] = Field(
        "auto",
        title="Correlation features",
        description="One CCA for each stimulus, as in the paper, tells the model the clip. "
        "A pooled one does not. Auto pools where the clip would give the answer away, "
        "or is held out.",
        json_schema_extra=ADVANCED,
    )
    published_split: Literal["subject-independent", "subject-dependent"] = Field(
        "subject-independent",
        title="Published split",
        description="As published: leave one person out, or ten shuffled folds within each person.",
        json_schema_extra=ADVANCED,
    )
    autoencoder: bool = Field(
        True,
        title="Auto-encoders",
        description="Off: the later stages read the samples themselves.",
        json_schema_extra=ADVANCED,
    )
    latent_size: int = _size(
        "Latent size ω", "0: twice an instance's samples, and at most 400.", 0, 0, 2000
    )
    kernel_size: int = _size("Kernel size c", "0: a quarter of an instance's samples.", 0, 0, 1000)
    components: int = _size(
        "Correlation features K", "For each modality. 0: half an instance's samples.", 0, 0, 1000
    )
    # Adadelta's progress follows the number of steps, and hardly the windows in each.
    batch_size: BatchSize = 4
    max_epochs: MaxEpochs = 5
    max_training_windows: MaxTrainingWindows = 256
    encoder_groups: int = _size(
        "Auto-encoder groups",
        "Each group of people is tested with auto-encoders trained on the other groups. "
        "0: one pair for each person held out.",
        5,
        0,
        1000,
    )
    cca_ridge: float = Field(
        1.0,
        ge=1e-9,
        title="CCA regularisation",
        description="Added to the diagonal of each modality's covariance.",
        json_schema_extra=ADVANCED,
    )
    centre: bool = Field(
        True,
        title="Centre the covariances",
        description="Off: fit CCA to raw second moments, which carry less of the clip.",
        json_schema_extra=ADVANCED,
    )
    feature_groups: int = _size("Feature node groups N2", "Of the classifier.", 10, 1, 50)
    nodes_per_group: int = _size("Feature nodes a group N1", "Of the classifier.", 10, 1, 50)
    enhancement_nodes: int = _size(
        "Enhancement nodes", "At most one is used for every ten training instances.", 500, 1, 5000
    )
    shrinkage: float = Field(
        1200.0,
        gt=0,
        le=1e6,
        title="Shrinkage S",
        description="The largest input to an enhancement node.",
        json_schema_extra=ADVANCED,
    )
    output_ridge: float = Field(
        2**-30,
        ge=0,
        title="Classifier regularisation C",
        description="The ridge on the output weights.",
        json_schema_extra=ADVANCED,
    )

    @property
    def latent(self) -> int:
        return self.latent_size or min(2 * self.length, _MOST_DEFAULT_MAPS)

    @property
    def kernel(self) -> int:
        return self.kernel_size or max(self.length // 4, 1)

    @property
    def cca_components(self) -> int:
        return self.components or self.length // 2

    @model_validator(mode="after")
    def _a_batch_fits_in_memory(self) -> Self:
        if self.batch_size * self.length * self.latent > _MOST_BATCH_VALUES:
            raise ValueError(
                f"A batch of {self.batch_size:,} instances, each with {self.latent:,} maps of "
                f"{self.length:,} samples, is too large. Lower batch_size or latent_size"
            )
        return self
