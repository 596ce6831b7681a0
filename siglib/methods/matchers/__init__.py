"""The built-in matchers as methods of the lab: evaluate, recalibrate or retrain them on a dataset."""

from dataclasses import replace

from siglib.core.arrays import Arrays
from siglib.dataset import Dataset
from siglib.methods.base import Method, Result
from siglib.methods.context import RunContext
from siglib.methods.matchers.settings import InkMatcherSettings, MatcherSettings, ScanMatcherSettings
from siglib.verification.model import TemplateModel
from siglib.verification.trained import CalibrationResult, Model

_BASELINES = {"ga_svm": "GA-SVM", "signet": "SigNet", "hierarchy": "the hierarchy", "outline": "the scan matcher"}
METRIC_HELP = {
    "eer": "Equal error rate on the test writers' skilled forgeries, with one threshold for all.",
    "eer_per_writer": "The mean of each test writer's own equal error rate.",
    "accuracy": "The mean of the shares right among genuine and forged signatures, if every score above 0 is a match.",
    **{f"{key}_eer": f"The equal error rate of {name} on the same trials." for key, name in _BASELINES.items()},
    "random_eer": "Equal error rate on other test writers' own signatures.",
    "skilled_accepted": "Skilled forgeries that get 'match' at the balanced strictness.",
    "genuine_rejected": "Genuine signatures that get 'no match'.",
    "inconclusive": "The mean of the shares among genuine signatures and among skilled forgeries.",
    "cllr": "How well the scores serve as likelihood ratios: 0 is perfect, and 1 is no better than no answer.",
    "n_writers_left_out": "Writers whom the built-in model learnt from, and who were therefore not tested.",
    "model_size": "Weights of the network.",
    "validation_score": "Accuracy on the writers that calibrated the model.",
}


def _train(dataset: Dataset, settings: MatcherSettings, context: RunContext) -> Result:
    from siglib.methods.matchers.train import train

    return train(dataset, settings, context)


class _TemplateMethod(Method):
    def model(self, version: str, arrays: Arrays, calibration: CalibrationResult) -> Model:
        """Its arrays hold its calibration."""
        return replace(TemplateModel.from_arrays(arrays), run=version)


def _method(settings: type[MatcherSettings]) -> Method:
    return _TemplateMethod(
        name=f"{settings.kind}-matcher",
        title=f"{settings.kind.capitalize()} matcher",
        kind=settings.kind,
        settings=settings,
        train=_train,
        metric_help=METRIC_HELP,
        metric_units={"cllr": "number", "n_writers_left_out": "count"},
        slow_imports=("scipy.optimize",),
    )


SCAN_MATCHER, INK_MATCHER = _method(ScanMatcherSettings), _method(InkMatcherSettings)
