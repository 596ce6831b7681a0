"""SigNet, a Siamese network for scans (Dey et al., 2017), and the augmentation study of OffSig-SinGAN's paper."""

from siglib.core.arrays import Arrays
from siglib.dataset import Dataset
from siglib.methods.base import Method, Result
from siglib.methods.context import RunContext
from siglib.methods.signet.settings import ARMS, SigNetSettings
from siglib.nn.hardware import require_torch
from siglib.verification.trained import Matcher


def _train(dataset: Dataset, settings: SigNetSettings, context: RunContext) -> Result:
    require_torch("Training a network")
    from siglib.methods.signet.experiment import run_experiment

    return run_experiment(dataset, settings, context)


def _load(arrays: Arrays) -> Matcher:
    require_torch("A SigNet model")
    from siglib.methods.signet.matcher import load

    return load(arrays)


METHOD = Method(
    name="signet",
    title="SigNet",
    kind="scan",
    settings=SigNetSettings,
    train=_train,
    load=_load,
    metric_help={
        "accuracy": "On the test writers' pairs, at the validation writers' threshold: the mean of the shares right "
        "among genuine-genuine and among genuine-forged pairs.",
        "eer": "Equal error rate on those pairs, with one threshold for all writers.",
        **{f"accuracy_{arm}": f"{title}: the mean over the seeds." for arm, title in ARMS.items()},
        "model_size": "Parameters of the network.",
        "validation_score": "Accuracy on the validation writers. It runs high, since they chose step and threshold.",
    },
    slow_imports=("torch._dynamo", "siglib.methods.signet.experiment"),
)
