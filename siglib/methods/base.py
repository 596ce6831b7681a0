"""What a method is: typed settings, and one function from a dataset to a result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.methods.context import RunContext
from siglib.signature import Kind
from siglib.verification.trained import Arrays, TrainedMatcher, TrainedModel

Row = dict[str, Any]  # of numbers, text and None


class Settings(BaseModel):
    """The form, the --set keys, the sweeps and the stored parameters all derive from a subclass of this.

    A field is an int or a float with `ge` and `le`, a bool, or a Literal of texts.
    Each has a default and a description.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    presets: ClassVar[dict[str, dict[str, object]]] = {}  # what each one changes from the defaults
    main: ClassVar[tuple[str, ...]] = ()  # the fields that the form shows first

    seed: int = Field(0, ge=0, le=2**31 - 1, description="The same seed gives the same result.")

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


@dataclass(frozen=True)
class Prediction:
    """What a model that was fitted without `sample` made of it."""

    sample: Sample
    fold: int
    predicted: str  # a writer when identifying, a label when verifying
    correct: bool
    score: float


@dataclass(frozen=True)
class Result:
    metrics: dict[str, float]  # with `accuracy`, `model_size` and `validation_score`, which never saw a test fold
    tables: dict[str, list[Row]]  # what the charts are drawn from
    predictions: Sequence[Prediction]
    model: Arrays  # what `Method.load` needs
    trained: TrainedModel | None = None  # if the model is a calibrated matcher
    notes: list[str] = field(default_factory=list)  # what a reader must know, such as why it is no matcher


@dataclass(frozen=True)
class Method:
    """Importing one is cheap: `train` and `load` import scikit-learn only when they are called."""

    name: str
    title: str
    kind: Kind
    settings: type[Settings]
    train: Callable[[Dataset, Any, RunContext], Result]
    load: Callable[[Arrays], TrainedMatcher]
    metric_help: Mapping[str, str]  # one line each, headline metrics first
