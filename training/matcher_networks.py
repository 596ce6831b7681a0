"""Train the matchers' networks from the packed training writers alone: python -m training.matcher_networks

Each is kept in .cache/networks/ as it finishes, and is not trained again while it is there.
"""

import argparse
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import safetensors.numpy
from joblib import Parallel, delayed

from siglib.core.arrays import Arrays
from siglib.dataset import Dataset
from siglib.methods.matchers.settings import InkMatcherSettings, MatcherSettings, ScanMatcherSettings, subset
from siglib.nn.hardware import DeviceChoice, Hardware, find_hardware
from siglib.signature import Kind
from training.material.pack import network_input, read_pack, write_pack
from training.material.public_sets import CACHE, SCAN_SETS, SVC, PublicSet

PACK = CACHE / "training.zip"
FOLDS = 5  # of each set's training writers, by their numbers

Writers = dict[PublicSet, list[int]]


@dataclass(frozen=True)
class Network:
    sets: tuple[PublicSet, ...]
    without: frozenset[int]  # folds
    settings: MatcherSettings

    @property
    def writers(self) -> Writers:
        return {one: [number for number in one.training if number % FOLDS not in self.without] for one in self.sets}

    @property
    def path(self) -> Path:
        names = [*(Path(one.file).stem for one in self.sets), *(f"no{fold}" for fold in sorted(self.without))]
        return CACHE / "networks" / f"{'_'.join(names)}_{self.settings.steps}.safetensors"

    def weights(self) -> Arrays:
        return safetensors.numpy.load_file(self.path)

    def excluding(self, fold: int) -> "Network":
        return replace(self, without=self.without | {fold})


@dataclass(frozen=True)
class Fit:
    """One model: its network, and for each fold that calibrates it, a network that did not see that fold."""

    network: Network
    calibrating: dict[int, Network]

    @property
    def kind(self) -> Kind:
        return self.network.sets[0].kind


def fold_writers(public: PublicSet, fold: int) -> list[int]:
    return [number for number in public.training if number % FOLDS == fold]


def _ink_fit(network: Network) -> Fit:
    return Fit(network, {fold: network.excluding(fold) for fold in range(FOLDS) if fold not in network.without})


def _left_out_fit(left: PublicSet) -> Fit:
    settings = ScanMatcherSettings(steps=3500, episodes=8, learning_rate=3e-3)
    network = Network(tuple(one for one in SCAN_SETS if one != left), frozenset({0}), settings)
    return Fit(network, {0: network})


_INK = Network((SVC,), frozenset(), InkMatcherSettings(steps=3000, episodes=3, learning_rate=4e-3))
_SCAN = Network(SCAN_SETS, frozenset(), ScanMatcherSettings(steps=5000, episodes=8, learning_rate=3e-3))
SHIPPED: dict[Kind, Fit] = {"scan": Fit(_SCAN, {0: _SCAN.excluding(0)}), "ink": _ink_fit(_INK)}
LEFT_OUT = {left: _left_out_fit(left) for left in SCAN_SETS}
CROSS_VALIDATION = [_ink_fit(_INK.excluding(fold)) for fold in range(FOLDS)]
FITS = [*SHIPPED.values(), *LEFT_OUT.values(), *CROSS_VALIDATION]


def train_missing(fits: Sequence[Fit], device: DeviceChoice = "auto") -> None:
    """The fits are of one kind."""
    wanted = dict.fromkeys(network for fit in fits for network in (*fit.calibrating.values(), fit.network))
    if not (missing := [network for network in wanted if not network.path.exists()]):
        return
    if not PACK.exists():
        write_pack(PACK)
    kind = fits[0].kind
    sets = {name: dataset for name, dataset in read_pack(PACK).items() if dataset.samples[0].kind == kind}
    samples = [sample for dataset in sets.values() for sample in dataset.samples]
    prepared = Parallel(-1, batch_size=64)(map(delayed(network_input), samples))
    inputs = {sample.digest: one for sample, one in zip(samples, prepared, strict=True)}
    # Ink is aligned on the CPU, so its networks are fastest side by side, one a core.
    hardware = find_hardware(device) if kind == "scan" else Hardware()
    Parallel(1 if kind == "scan" else -1)(
        delayed(_train)(network, chosen(sets, network.writers), inputs, hardware) for network in missing
    )


def chosen(sets: Mapping[str, Dataset], writers: Writers) -> list[Dataset]:
    return [
        subset(sets[public.name], [writer for writer in sets[public.name].writers if int(writer) in numbers])
        for public, numbers in writers.items()
    ]


def _train(network: Network, sets: list[Dataset], inputs: Mapping[str, Any], hardware: Hardware) -> None:
    from siglib.methods.matchers.networks import train_network, training_writers
    from siglib.nn.devices import running_on

    path, began, losses = network.path, time.perf_counter(), list[float]()
    samples, writers = training_writers(sets)
    rows = [inputs[sample.digest] for sample in samples]
    with running_on(hardware, to_save_memory="Use --device cpu.") as device:
        weights = train_network(rows, writers, None, device, network.settings, lambda _, loss: losses.append(loss))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(safetensors.numpy.save(weights))
    print(f"{path.stem}: loss {losses[-1]:.2f} after {time.perf_counter() - began:.0f} s, {hardware.name}", flush=True)


def arguments(description: str | None) -> tuple[list[Kind], DeviceChoice]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--kind", choices=get_args(Kind), help="only this matcher")
    parser.add_argument("--device", choices=get_args(DeviceChoice), default="auto")
    given = parser.parse_args()
    return [given.kind] if given.kind else list(SHIPPED), given.device


if __name__ == "__main__":
    kinds, choice = arguments(__doc__)
    for each in kinds:
        train_missing([fit for fit in FITS if fit.kind == each], choice)
