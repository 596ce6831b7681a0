"""The two networks. Both begin with MobileNetV4 (Qin et al., 2024), as timm trained it on ImageNet."""

from collections.abc import Mapping
from itertools import count, takewhile

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from siglib.detection.networks import CELL

BACKBONE, REVISION = "timm/mobilenetv4_conv_small.e2400_r224_in1k", "331fb803779522b685cf942e15f914fb6741c1eb"
Weights = Mapping[str, Tensor]


class FrozenNormConv(nn.Module):
    """A pretrained convolution whose batch norm keeps its statistics, so that a batch may be a single page."""

    def __init__(self, weights: Weights, conv: str, norm: str, stride: int = 1, *, relu: bool = True) -> None:
        super().__init__()
        kernel, deviation = weights[f"{conv}.weight"], (weights[f"{norm}.running_var"] + 1e-5).sqrt()
        gain = weights[f"{norm}.weight"] / deviation
        # Each filter is learnt at unit length, so that one learning rate suits them all.
        length = kernel.flatten(1).norm(dim=1).clamp(min=1e-3)
        self.kernel = nn.Parameter(kernel / length[:, None, None, None])
        self.gain = nn.Buffer((gain * length)[:, None, None, None])
        self.bias = nn.Parameter(weights[f"{norm}.bias"] - gain * weights[f"{norm}.running_mean"])
        self.stride, self.relu = stride, relu
        self.groups = len(kernel) if kernel.shape[1] == 1 and "dw" in conv else 1

    def forward(self, maps: Tensor) -> Tensor:
        padding = self.kernel.shape[-1] // 2
        maps = functional.conv2d(maps, self.kernel * self.gain, self.bias, self.stride, padding, groups=self.groups)
        return maps.relu_() if self.relu else maps


class InvertedBottleneck(nn.Module):
    def __init__(self, weights: Weights, name: str, stride: int) -> None:
        super().__init__()
        parts = {"dw_start": (1, False), "pw_exp": (1, True), "dw_mid": (stride, True), "pw_proj": (1, False)}
        self.layers = nn.Sequential()
        for part, (step, relu) in parts.items():
            if f"{name}.{part}.conv.weight" in weights:
                self.layers.append(FrozenNormConv(weights, f"{name}.{part}.conv", f"{name}.{part}.bn", step, relu=relu))
        self.residual = stride == 1

    def forward(self, maps: Tensor) -> Tensor:
        changed: Tensor = self.layers(maps)
        return maps + changed if self.residual else changed


def backbone(mixing: Tensor) -> nn.ModuleList:
    """Stages with 32, 32, 64, 96 and 128 channels, each at half the size of the last.

    The deviations of the last two are about 9 and 16, which the heads divide by.

    `mixing` (3, channels) says how our input, which is 0 on paper, makes the red, green and blue that it knows.
    """
    weights = load_file(hf_hub_download(BACKBONE, "model.safetensors", revision=REVISION))
    kernel = weights["conv_stem.weight"]
    weights["bn1.running_mean"] -= 1.5 * kernel.sum(dim=(1, 2, 3))  # paper is a light grey to it, and ink is dark
    weights["conv_stem.weight"] = torch.einsum("orhw,rc->ochw", kernel, -3.2 * mixing)
    stages = nn.ModuleList([FrozenNormConv(weights, "conv_stem", "bn1", stride=2)])
    for stage in range(4):
        names = (f"blocks.{stage}.{block}" for block in count())
        blocks = nn.Sequential()
        for name in takewhile(lambda name: any(key.startswith(f"{name}.") for key in weights), names):
            stride = 1 if blocks else 2
            plain = f"{name}.conv.weight" in weights
            blocks.append(
                FrozenNormConv(weights, f"{name}.conv", f"{name}.bn1", stride)
                if plain
                else InvertedBottleneck(weights, name, stride)
            )
        stages.append(blocks)
    return stages


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Conv2d:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2 * dilation, dilation=dilation)
    nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
    return layer


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2)


class Surroundings(nn.Module):
    """Tells each cell what lies above and below its row, and to its left and right: corner pooling, page-wide."""

    REACH = 32  # cells, which is more than a page

    def __init__(self, channels: int, pooled: int = 32) -> None:
        super().__init__()
        self.describe, self.mix = conv(channels, pooled, 1), conv(4 * pooled, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        cues, reach = self.describe(maps).relu(), self.REACH
        rows = cues.amax(dim=3, keepdim=True)
        down = functional.max_pool2d(functional.pad(rows, (0, 0, reach + 1, reach + 1)), (reach, 1), stride=1)
        along = functional.max_pool2d(functional.pad(cues, (reach + 1, reach + 1)), (1, reach), stride=1)
        above, below = down[:, :, : -reach - 3], down[:, :, reach + 3 :]
        sides = [above.expand_as(cues), below.expand_as(cues), along[..., : -reach - 3], along[..., reach + 3 :]]
        told: Tensor = self.mix(torch.cat(sides, dim=1))
        return maps + told


class Detector(nn.Module):
    """One stage and no anchors, as in FCOS (Tian et al., 2019): each cell gives a score and its box."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = backbone(torch.ones(3, 1))
        self.stages[:2].requires_grad_(False)  # edges are edges, and these two take a third of the time
        self.from_32, self.from_16, self.from_8 = conv(128, 96, 1), conv(96, 64, 1), conv(64, 32, 1)
        self.surroundings = Surroundings(96)
        self.wide = nn.ModuleList(conv(96, 96, dilation=dilation) for dilation in (1, 3))
        self.middle = nn.ModuleList(conv(64, 64, dilation=dilation) for dilation in (1, 2))
        self.to_16, self.to_8, self.fine, self.cells = conv(96, 64, 1), conv(64, 32, 1), conv(32, 32), conv(32, 5, 1)
        self.turn = nn.Sequential(conv(96 + 64, 64, 1), nn.ReLU(), conv(64, 5, 1))
        with torch.no_grad():
            for layer in (*self.wide, *self.middle, self.fine, self.surroundings.mix, self.turn[2]):
                layer.get_parameter("weight").mul_(0.3)
            self.cells.weight.mul_(0.05)
            self.cells.get_parameter("bias").copy_(torch.tensor([-5.0, 2, 1, 2, 1]))

    def forward(self, picture: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From (batch, 1, height, width) darkness: each cell's logit, its four distances to the box's left, top, right
        and bottom, and the logits of the page's needing 0 to 3 quarter turns."""
        maps, levels = picture, []
        for stage in self.stages:
            levels.append(maps := stage(maps))
        maps = self.from_32(levels[4] / 16).relu()  # (batch, 96, height / 32, width / 32)
        maps = self.surroundings(maps + self.wide[0](maps).relu())
        maps = maps + self.wide[1](maps).relu()
        coarse = doubled(self.to_16(maps))
        maps = coarse + self.from_16(levels[3] / 9)  # (batch, 64, height / 16, width / 16)
        for layer in self.middle:
            maps = maps + layer(maps.relu())
        maps = doubled(self.to_8(maps.relu())) + self.from_8(levels[2])  # (batch, 32, height / 8, width / 8)
        cells = self.cells((maps + self.fine(maps.relu())).relu())
        votes = self.turn(torch.cat([levels[3] / 9, coarse], dim=1)).flatten(2)
        turns = (votes[:, :4] * votes[:, 4:].softmax(dim=2)).sum(dim=2)  # the last channel says whose vote counts
        return cells[:, 0], CELL * cells[:, 1:].clamp(max=5).exp(), turns


class Extractor(nn.Module):
    """A U-Net (Ronneberger et al., 2015) that gives the share of each pixel's darkness that is one signature's."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = backbone(torch.eye(3, 4))[:4]
        # Each takes the level's own maps, the coarser level's, and the box.
        self.at_16, self.wide = conv(96 + 1, 64), conv(64, 64, dilation=3)
        self.at_8, self.at_4 = conv(64 + 64 + 1, 48, 1), conv(32 + 48, 32, 1)
        self.again_8, self.again_4 = conv(48, 48), conv(32, 32)
        self.context, self.detail, self.at_2 = conv(32, 4 * 16, 1), conv(3 * 4, 16), conv(16, 16)
        self.pixels = conv(16, 4)

    def forward(self, picture: Tensor) -> Tensor:
        """From (batch, 4, height, width), the darkness in red, green and blue and the box, to logits of that size."""
        maps, levels, box = picture, [], picture[:, 3:]
        for stage in self.stages:
            levels.append(maps := stage(maps))
        maps = self.at_16(torch.cat([levels[3] / 9, 2 * functional.avg_pool2d(box, 16)], dim=1)).relu()
        maps = maps + self.wide(maps).relu()
        maps = self.at_8(torch.cat([levels[2], doubled(maps), 2 * functional.avg_pool2d(box, 8)], dim=1)).relu()
        maps = maps + self.again_8(maps).relu()
        maps = self.at_4(torch.cat([levels[1], doubled(maps)], dim=1)).relu()
        maps = maps + self.again_4(maps).relu()
        detail = self.detail(3 * functional.pixel_unshuffle(picture[:, :3], 2))  # (batch, 16, height / 2, width / 2)
        maps = (detail + functional.pixel_shuffle(self.context(maps), 2)).relu()
        return functional.pixel_shuffle(self.pixels(maps + self.at_2(maps).relu()), 2)[:, 0]
