"""The registry of methods. Each line names a module whose `DESCRIPTION` is cheap to import."""

from importlib import import_module
from typing import Any

from processing.errors import InputError
from processing.evaluation.contract import Description

DEFAULT_METHOD = "context"

_MODULES = {
    "context": "processing.methods.context",
    "features": "processing.methods.features",
    "corrnet": "processing.methods.corrnet",
    "deep": "processing.methods.deep",
    "personal-kld": "processing.methods.personal_kld",
    "weighted-fusion": "processing.methods.weighted_fusion",
    "ecg-vs-ppg": "processing.methods.ecg_vs_ppg",
    "dynamic-field": "processing.methods.dynamic_field",
}


def method_names() -> list[str]:
    return list(_MODULES)


def describe(name: str) -> Description[Any]:
    if name not in _MODULES:
        raise InputError(f"There is no method “{name}”. Choose from: {', '.join(_MODULES)}.")
    return import_module(_MODULES[name]).DESCRIPTION
