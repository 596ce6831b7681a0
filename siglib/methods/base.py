"""What a method is: typed settings, and one function from a dataset to a result."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from siglib.core.arrays import Arrays
from siglib.core.tables import Row
from siglib.core.wording import Unit, with_unit
from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.nn.downloads import Download
from siglib.nn.hardware import DeviceChoice, Hardware, find_hardware
from siglib.signature import Kind
from siglib.verification.trained import CalibrationResult, FeatureModel, Matcher, Model

STANDARD_UNITS: dict[str, Unit] = {"model_size": "count", "training_seconds": "seconds"}
DEMO_PRESET = "demo"  # of a method whose defaults take too long to watch: its page starts from it on the demo set


class Settings(BaseModel):
    """The form, the --set keys, the sweeps and the stored parameters all derive from a subclass of this.

    A field is an int or a float with `ge` and `le`, a bool, or a Literal of texts, with a default and a description.

    Attributes
    ----------
    presets : dict, of the class
        What each preset changes from the defaults.
    main : tuple of str, of the class
        The fields that the form shows first.

    Examples
    --------
    >>> class Folded(Settings):
    ...     folds: int = Field(3, ge=2, le=10, description="Groups of writers.")
    >>> Folded.build({"folds": "5"})
    Folded(seed=0, folds=5)
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    presets: ClassVar[dict[str, dict[str, object]]] = {}
    main: ClassVar[tuple[str, ...]] = ()

    seed: int = Field(0, ge=0, le=2**31 - 1, description="The same seed gives the same result.")

    @classmethod
    def preset_for_demo(cls) -> str:
        return DEMO_PRESET if DEMO_PRESET in cls.presets else "default"

    @classmethod
    def build(cls, changes: Mapping[str, object], preset: str = "default") -> Self:
        presets = {"default": {}, **cls.presets}
        if preset not in presets:
            raise InputError(f"There is no preset {preset!r}. The presets are: {', '.join(presets)}.")
        if unknown := sorted(changes.keys() - cls.model_fields.keys()):
            raise InputError(f"There is no setting {unknown[0]!r}. The settings are: {', '.join(cls.model_fields)}.")
        try:
            return cls.model_validate({**presets[preset], **changes})
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(f"{fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}.") from error

    def check(self, dataset: Dataset) -> None:
        """Raise InputError, naming the limit, if these settings cannot work on `dataset`. It loads no signature."""

    @property
    def verb(self) -> str:
        """On the button that starts the run."""
        return "Train"

    def hardware(self) -> Hardware:
        """What the run will get. Raises InputError if this computer lacks it."""
        return Hardware()

    def estimate(self, dataset: Dataset) -> float | None:
        """Roughly how many seconds a run takes with nothing cached; None if that is only a few."""
        return None


class NetworkSettings(Settings):
    """Of a method that trains with torch.

    Attributes
    ----------
    device, threads : str, int
        Where it trains. `hardware` resolves them.

    Examples
    --------
    >>> NetworkSettings(threads=2).key() == NetworkSettings(device="cpu").key()
    True
    """

    device: DeviceChoice = Field("auto", description="Where to train. 'auto' takes a GPU if there is one.")
    threads: int = Field(0, ge=0, le=256, description="Threads when training on the CPU. 0 goes by the cores, up to 8.")

    def hardware(self) -> Hardware:
        return find_hardware(self.device, self.threads)

    def key(self, *ignored: str) -> str:
        """For naming checkpoints. It leaves out the hardware, so a run can resume on other hardware."""
        return hashlib.sha256(self.model_dump_json(exclude={"device", "threads", *ignored}).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Prediction:
    """What a model that was fitted without `sample` made of it.

    Parameters
    ----------
    sample, fold : Sample, int
    predicted : str
        A writer when identifying, a label when verifying.
    correct, score : bool, float

    Examples
    --------
    >>> sample = Sample("Ada", "forged", "1.png", "scan", "a1", lambda: siglib.read("1.png"))
    >>> false_accept = Prediction(sample, fold=0, predicted="genuine", correct=False, score=0.4)
    """

    sample: Sample
    fold: int
    predicted: str
    correct: bool
    score: float


@dataclass(frozen=True)
class Result:
    """What a run leaves, all of which is stored.

    Parameters
    ----------
    metrics : dict of str to float
        `model_size`; if it classifies, `accuracy` and a `validation_score` that saw no test data.
    tables : dict of str to list of dict
        The rows that the charts are drawn from.
    predictions : sequence of Prediction
    model : dict of str to ndarray
        What `Method.load` needs.
    trained : CalibrationResult, optional
        From `calibrate`. Without it, the run cannot verify or identify.
    notes : list of str
        What a reader must know, such as why it is no matcher.

    Examples
    --------
    >>> result = Result({"accuracy": 0.9}, {"by_fold": [{"fold": 0, "accuracy": 0.9}]}, [], {"mean": np.zeros(3)})
    """

    metrics: dict[str, float]
    tables: dict[str, list[Row]]
    predictions: Sequence[Prediction]
    model: Arrays
    trained: CalibrationResult | None = None
    notes: list[str] = field(default_factory=list)


def _no_matcher(_: Arrays) -> Matcher:
    raise InputError("This method makes no matcher. It cannot verify or identify.")


@dataclass(frozen=True)
class Method:
    """Something that can be trained. Importing one is cheap: `train` and `load` import scikit-learn or torch.

    Parameters
    ----------
    name : str
        As `siglib train` takes it.
    title : str
        As pages show it.
    kind : {"scan", "ink"}
        The signatures that it trains on.
    settings : subclass of Settings
    train : callable
        From a `Dataset`, those settings and a `RunContext` to a `Result`.
    load : callable, optional
        From `Result.model` to a `Matcher`, if its runs can verify or identify.
    metric_help : mapping of str to str
        One line for each metric, the headline first.
    slow_imports : tuple of str
        Modules that a job's process loads while it waits.
    download : Download, optional
        Pretrained weights that it can use, if the user agrees.
    takes_one_image : bool, default False
        Whether one image can stand in for a dataset.
    metric_units : mapping of str to {"share", "number", "count", "seconds", "decibels"}
        How each metric is shown. One that is not named is a share, but `model_size` is a count.

    Examples
    --------
    >>> def count_writers(dataset, settings, context):
    ...     return Result({"writers": len(dataset.writers)}, tables={}, predictions=[], model={})
    >>> method = Method("census", "Census", "ink", Settings, count_writers, metric_units={"writers": "count"})
    >>> method.metric_text("writers", 1200), method.metric_text("accuracy", 0.5)
    ('1,200', '50.0%')
    """

    name: str
    title: str
    kind: Kind
    settings: type[Settings]
    train: Callable[[Dataset, Any, RunContext], Result]
    load: Callable[[Arrays], Matcher] = _no_matcher
    metric_help: Mapping[str, str] = field(default_factory=dict)
    slow_imports: tuple[str, ...] = ("sklearn.cluster", "sklearn.feature_selection")
    download: Download | None = None
    takes_one_image: bool = False
    metric_units: Mapping[str, Unit] = field(default_factory=dict)

    def model(self, version: str, arrays: Arrays, calibration: CalibrationResult) -> Model:
        """What `Verifier` or `identify` takes, from a run's `Result.model` and `Result.trained`."""
        return FeatureModel(version, self.load(arrays), calibration)

    def metric_text(self, name: str, value: float) -> str:
        return with_unit(value, {**STANDARD_UNITS, **self.metric_units}.get(name, "share"))
