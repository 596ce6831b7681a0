"""A trained SigNet as a matcher on Verify."""

from dataclasses import dataclass

import numpy as np
import torch

from siglib.core.arrays import Arrays
from siglib.errors import InputError
from siglib.methods.canvas import on_canvas
from siglib.methods.signet.model import SigNet, embed
from siglib.methods.signet.settings import SigNetSettings
from siglib.nn.devices import running_on, to_arrays, to_tensors
from siglib.nn.hardware import Hardware
from siglib.signature import Floats, Kind, Signature
from siglib.verification.trained import Task


@dataclass(frozen=True)
class EmbeddingMatcher:
    network: SigNet
    kind: Kind = "scan"
    task: Task = "verify"

    def prepare(self, signature: Signature) -> Floats:
        with running_on(Hardware(), to_save_memory="Close other programs."):
            return np.asarray(embed(self.network, on_canvas(signature)[None])[0])

    def score(self, questioned: Floats, references: Floats) -> Floats:
        distances = np.linalg.norm(questioned[:, None] - references, axis=2)
        return np.asarray(-(distances.min(axis=1) + distances.mean(axis=1)) / 2)


def arrays_of(network: SigNet, settings: SigNetSettings) -> Arrays:
    return to_arrays(network.state_dict(), "net.") | {"design": np.array([settings.width, settings.norm == "local"])}


def load(arrays: Arrays) -> EmbeddingMatcher:
    if "design" not in arrays:
        raise InputError("A study keeps no network.")
    width, local_norm = arrays["design"].tolist()
    with torch.device("meta"):  # skips drawing weights that would be overwritten
        network = SigNet(width, local_norm=bool(local_norm))
    network.load_state_dict(to_tensors(arrays, "net."), assign=True)
    return EmbeddingMatcher(network)
