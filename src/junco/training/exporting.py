"""Turn a fine-tuned network into int8 ONNX graphs that run without PyTorch. Needs the `lab` extra."""

import logging
import tempfile
import warnings
from pathlib import Path

import onnx
import torch
from onnx.utils import Extractor
from onnxruntime.quantization import quantize_dynamic

from junco.detector.semantic import Encoder, SemanticTier
from junco.training.network import Network


class _OneMessage(torch.nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: torch.Tensor) -> tuple[torch.Tensor, ...]:
        network = self.network
        enclosed = torch.cat([torch.tensor([network.opening]), ids, torch.tensor([network.closing])])
        layers = network.encoder(enclosed[None], output_hidden_states=True).hidden_states
        states = layers[network.exit_layer]
        return network.exit(states.mean(1))[0], network.exit(states[0]), states, layers[-1].mean(1)[0]


def export(network: Network) -> SemanticTier:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        floats, integers = Path(folder, "floats.onnx"), Path(folder, "integers.onnx")
        torch.onnx.export(
            _OneMessage(network).eval(),
            (torch.arange(5, 12),),
            floats,
            input_names=["ids"],
            output_names=["early", "by_token", "states", "final"],
            dynamic_axes={"ids": {0: "tokens"}, "by_token": {0: "enclosed"}, "states": {1: "enclosed"}},
            opset_version=20,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # the quantiser logs advice through the root logger
        try:
            # Seven-bit weights: eight overflow on processors without VNNI.
            quantize_dynamic(floats, integers, ["MatMul"], per_channel=True, reduce_range=True)
        finally:
            logging.disable(logging.NOTSET)
        whole = Extractor(onnx.load(integers))
    lower = whole.extract_model(["ids"], ["early", "by_token", "states"]).SerializeToString()
    upper = whole.extract_model(["ids", "states"], ["final"]).SerializeToString()
    head = torch.cat([network.head.weight, network.head.bias[:, None]], dim=1).detach().numpy()
    return SemanticTier(Encoder(lower, upper, network.tokenizer.to_str().encode()), head)
