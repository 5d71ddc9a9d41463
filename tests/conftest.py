from pathlib import Path

import pytest
from hypothesis import settings

from junco import Detector
from tests.messages import labelled

# The same commit gives the same result; looking for new faults is the fuzzer's job.
settings.register_profile("repeatable", derandomize=True)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def detector():
    return Detector.load()


@pytest.fixture(scope="session")
def fast_detector():
    return Detector.load(fast=True)


@pytest.fixture(scope="session", params=["both tiers", "fast"])
def any_detector(request, detector, fast_detector):
    return fast_detector if request.param == "fast" else detector


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A folder with an untrained one-layer BERT, so that fine-tuning needs no download."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    folder = tmp_path_factory.mktemp("encoder")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(" ".join(labelled(300)[0]).split()))]
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(words), **sizes)).save_pretrained(folder)
    return str(folder)
