"""Pretrained transformers, by Hugging Face hub id or folder. Importing this needs no PyTorch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from junco.errors import JuncoError
from junco.methods.base import Texts

Ids: TypeAlias = list[list[int]]

MAX_TOKENS = 256


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's client, the tokenizers and safetensors each have errors of their own
        cause = str(error).strip().partition("\n")[0]
        if name.startswith(("/", ".", "~")) and not Path(name).is_dir():
            cause = "there is no such folder"
        raise JuncoError(f"cannot load the encoder {name}: {cause}") from error


def stamp(path: Path) -> str:
    """Changes when the file, or a file in the folder, does."""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return repr([(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files])


@cache
def _hub_revision(name: str) -> str:
    from huggingface_hub import hf_hub_download

    with _loading(name):
        return f"{name}@{Path(hf_hub_download(name, 'config.json')).parent.name}"


def revision(name: str) -> str:
    """Changes when the encoder does."""
    return stamp(Path(name)) if Path(name).is_dir() else _hub_revision(name)


def load_encoder(name: str) -> Any:
    import torch
    from transformers import AutoConfig, AutoModel, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    with _loading(name):
        config = AutoConfig.from_pretrained(name)
        if getattr(config, "hidden_act", None) == "gelu_new":  # ALBERT's; the same function in far less memory
            config.hidden_act = "gelu_pytorch_tanh"
        return AutoModel.from_pretrained(name, config=config, dtype=torch.float32)


@cache
def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    with _loading(name):
        return AutoTokenizer.from_pretrained(name)


def token_ids(name: str, texts: Texts) -> Ids:
    tokenizer = load_tokenizer(name)
    return tokenizer(list(texts), truncation=True, max_length=min(MAX_TOKENS, tokenizer.model_max_length)).input_ids


def pools_first_token(name: str) -> bool:
    """Whether this is a sentence embedder that was trained to be read at its first token, not by its mean."""
    from transformers.utils import cached_file

    try:
        settings = json.loads(Path(cached_file(name, "1_Pooling/config.json")).read_text())
    except OSError:
        return False
    return bool(settings.get("pooling_mode_cls_token") or settings.get("pooling_mode") == "cls")
