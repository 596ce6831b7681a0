"""Online verification by an SVM on features that a genetic algorithm chooses (Kour, Hanmandlu and Ansari, 2011)."""

from siglib.dataset import Dataset
from siglib.methods.base import Method, Result
from siglib.methods.context import RunContext
from siglib.methods.ga_svm.matcher import load
from siglib.methods.ga_svm.settings import GaSvmSettings


def _train(dataset: Dataset, settings: GaSvmSettings, context: RunContext) -> Result:
    from siglib.methods.ga_svm.train import train

    return train(dataset, settings, context)


METHOD = Method(
    name="ga-svm",
    title="GA-SVM",
    kind="ink",
    settings=GaSvmSettings,
    train=_train,
    load=load,
    metric_units={"n_features": "count"},
    metric_help={
        "accuracy": "On the test folds, with the chosen features: the mean of the shares right among genuine "
        "signatures and among forgeries.",
        "accuracy_all_features": "The same, with every feature that the data has.",
        "n_features": "Features chosen, on average over the folds.",
        "eer": "Equal error rate against skilled forgeries, with one threshold for all writers.",
        "model_size": "Numbers in the SVM: support vectors, their weights and the bias.",
        "validation_score": "Accuracy on splits of the training folds. It runs high, since the search saw that data.",
    },
)
