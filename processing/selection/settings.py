"""The settings that give any feature-based method a selection step."""

from typing import Literal

from pydantic import Field

from processing.settings import Settings


class SelectionSettings(Settings):
    selection: Literal["none", "kld", "mutual-information", "forward"] = Field(
        "none",
        title="Feature selection",
        description="Choose features inside each fold: by KL divergence until the information "
        "gain levels off, by mutual information, or by adding the most useful one at a time.",
    )
    max_features: int = Field(
        10,
        ge=1,
        le=200,
        title="Most features",
        description="Selection keeps no more than this.",
        json_schema_extra={"advanced": True},
    )
