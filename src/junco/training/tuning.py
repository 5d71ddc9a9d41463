"""How to fine-tune a semantic tier. Importing this needs no PyTorch."""

from dataclasses import dataclass

from junco.errors import require_extra

DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class Tuning:
    encoder: str = DEFAULT_ENCODER  # a hub id or a folder
    layers: int = 12  # at most
    epochs: float = 3
    learning_rate: float = 1e-4
    seed: int = 0


def require_lab_extra() -> None:
    instead = "add --fast for the lexical tier alone"
    require_extra("lab", "training a semantic tier", "torch", "transformers", "onnx", instead=instead)
