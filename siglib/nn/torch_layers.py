"""The matchers' layers on torch, to train them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from siglib.core.arrays import Arrays
from siglib.nn.devices import fast_dtype


class TorchLayers(nn.Module):
    """Each layer is made when the network first asks for it: from `start` if that has its weights, else at random."""

    xp: Any = torch

    def __init__(self, device: torch.device, start: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self.convolutions, self.norms, self.logarithms = nn.ModuleDict(), nn.ModuleDict(), nn.ParameterDict()
        self._device = device
        self._start = {name: torch.tensor(one, device=device).float() for name, one in (start or {}).items()}

    def convolve(
        self,
        name: str,
        maps: Tensor,
        channels: int,
        size: tuple[int, int] = (1, 1),
        *,
        stride: int = 1,
        dilation: int = 1,
        normalise: bool = True,
    ) -> Tensor:
        key, maps = name.replace(".", "/"), maps.permute(0, 3, 1, 2)
        if key not in self.convolutions:
            padding = (size[0] // 2 * dilation, size[1] // 2 * dilation)
            made = nn.Conv2d(maps.shape[1], channels, size, stride, padding, dilation, bias=not normalise)
            self._add(name, key, made.to(self._device), maps)
        # Only the picture's many pixels are worth the lower precision.
        dtype = fast_dtype(self._device) if maps.shape[2] > 1 else torch.float32
        with torch.autocast(self._device.type, torch.bfloat16, enabled=dtype == torch.bfloat16, cache_enabled=False):
            convolved: Tensor = self.convolutions[key](maps)
            if normalise:
                convolved = self.norms[key](convolved)
        return convolved.permute(0, 2, 3, 1)

    def positive(self, name: str, start: tuple[float, ...]) -> Tensor:
        if name not in self.logarithms:
            self.logarithms[name] = self._start.get(name, torch.tensor(start, device=self._device)).log()
        return torch.exp(self.logarithms[name])

    def relu(self, values: Tensor) -> Tensor:
        return values.relu()

    def drop(self, maps: Tensor, share: float) -> Tensor:
        return maps * functional.dropout(maps.new_ones(maps.shape[-1]), share, self.training)

    def take(self, rows: Tensor, index: Tensor) -> Tensor:
        return rows.index_select(0, index)

    def segment_sum(self, rows: Tensor, index: Tensor, count: int) -> Tensor:
        return rows.new_zeros(count, rows.shape[1]).index_add_(0, index, rows)

    def to_int(self, values: Tensor) -> Tensor:
        return values.long()

    def detach(self, values: Tensor) -> Tensor:
        return values.detach()

    @torch.no_grad()
    def exported(self) -> Arrays:
        """The weights as `NumpyLayers` reads them, in half precision."""
        weights = {name: logarithm.exp() for name, logarithm in self.logarithms.items()}
        for key, convolution in self.convolutions.items():
            plain: Any = convolution
            if key in self.norms:
                norm: Any = self.norms[key]
                gain = norm.weight / (norm.running_var + norm.eps).sqrt()
                kernel, bias = plain.weight * gain[:, None, None, None], norm.bias - gain * norm.running_mean
            else:
                kernel, bias = plain.weight, plain.bias
            name = key.replace("/", ".")
            weights |= {f"{name}.kernel": kernel.permute(2, 3, 1, 0), f"{name}.bias": bias}
        return {name: np.ascontiguousarray(one.cpu().numpy(), np.float16) for name, one in weights.items()}

    @torch.no_grad()
    def _add(self, name: str, key: str, convolution: nn.Conv2d, maps: Tensor) -> None:
        kernel, bias = (self._start.get(f"{name}.{part}") for part in ("kernel", "bias"))
        if kernel is not None:
            convolution.weight.copy_(kernel.permute(3, 2, 0, 1))
        self.convolutions[key] = convolution.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        if convolution.bias is not None:
            if bias is not None:
                convolution.bias.copy_(bias)
            return
        self.norms[key] = norm = nn.BatchNorm2d(convolution.out_channels, device=self._device)
        if bias is not None:  # unfolded so that the normalisation begins by changing nothing
            variance, mean = torch.var_mean(convolution(maps.float()), dim=(0, 2, 3))
            undoing = {"weight": (variance + norm.eps).sqrt(), "bias": bias + mean}
            norm.load_state_dict(undoing | {"running_mean": mean, "running_var": variance}, strict=False)
