"""The versions of the software that a run's numbers depend on."""

import platform
from importlib.metadata import distributions

_LIBRARIES = (
    *("valab", "numpy", "scipy", "scikit-learn", "pywavelets", "shap", "keras"),
    *("tensorflow", "tensorflow-cpu"),  # it has either name, by platform
)


def library_versions() -> dict[str, str]:
    installed = {name: each for name in _LIBRARIES for each in distributions(name=name)}
    versions = {name.removesuffix("-cpu"): each.version for name, each in installed.items()}
    return {"python": platform.python_version()} | versions
