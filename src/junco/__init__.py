"""Finds spam, scams and illicit listings in SMS and chat."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from junco.errors import JuncoError

if TYPE_CHECKING:
    from junco.detector.detector import Detector
    from junco.detector.verdict import Reason, Verdict
    from junco.training.classifier import JuncoClassifier

__version__ = "0.1.0"
__all__ = ["Detector", "JuncoClassifier", "JuncoError", "Reason", "Verdict"]

# ONNX Runtime reports to its maker unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Imported on first use, so that `junco --help` loads neither Numba nor scikit-learn.
_HOMES = {
    "Detector": "junco.detector.detector",
    "Reason": "junco.detector.verdict",
    "Verdict": "junco.detector.verdict",
    "JuncoClassifier": "junco.training.classifier",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'junco' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
