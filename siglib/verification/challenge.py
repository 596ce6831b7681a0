"""The forgery challenge: one person's drawn signature, others' attempts at it, and two judges. All in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from siglib.core.files import DATA
from siglib.detection.upload import Upload
from siglib.errors import InputError
from siglib.ink.rendering import render
from siglib.signature import Ink, Signature
from siglib.verification.matchers import Difference
from siglib.verification.model import TemplateModel
from siglib.verification.thresholds import ErrorRates
from siglib.verification.verdict import Verdict
from siglib.verification.verifier import Verifier

Judge = Literal["shape", "timing"]

MIN_REFERENCES = 3
SHAPE_MODEL = DATA / "shape-judge.json"


@cache
def shape_model() -> TemplateModel:
    """The outline matcher, calibrated on pictures of ink. On the scale for paper, it would accept hardly anyone."""
    return TemplateModel.described(SHAPE_MODEL.read_bytes(), {})


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    difference: Difference
    error_rates: tuple[ErrorRates, ...]  # none, unless they were measured for the device

    @property
    def accepts(self) -> bool:
        return self.verdict.decision == "match"


@dataclass(frozen=True, eq=False)
class Attempt:
    number: int
    player: str
    by_signer: bool  # the real signer, who shows that the judges can say yes
    upload: Upload
    rulings: dict[Judge, Ruling]

    @property
    def standing(self) -> tuple[int, float]:
        """Higher is better: the judges convinced, then the score of the one who sees more. A copy comes last."""
        timing = self.rulings["timing"].verdict
        return -1 if timing.decision == "copy" else sum(one.accepts for one in self.rulings.values()), timing.score


class Challenge:
    """The shape judge gets the finished pictures alone. The timing judge is Verify's own for ink."""

    def __init__(self, references: Sequence[Upload]) -> None:
        self.references = list(references)
        self.inks = [ink_of(upload) for upload in references]
        self.attempts: list[Attempt] = []
        self._judges: dict[Judge, Verifier] = {
            "shape": Verifier(map(render, self.inks), shape_model()),
            "timing": Verifier(self.inks),
        }
        timing = self._judges["timing"]
        if len(self.inks) - len(timing.repeated()) < MIN_REFERENCES:
            raise InputError(f"It takes {MIN_REFERENCES} signatures that are not copies of each other. Sign again.")
        self.disagreeing = timing.disagreeing()

    @property
    def target(self) -> Ink:
        """The one that forgers are shown: the latest, when the signer was most used to the pad."""
        fitting = [ink for position, ink in enumerate(self.inks) if position not in self.disagreeing]
        return (fitting or self.inks)[-1]

    def judge(self, upload: Upload, player: str, *, by_signer: bool = False) -> Attempt:
        """Raises InputError if it is no signature, and then it does not count."""
        ink = ink_of(upload)
        seen: dict[Judge, Signature] = {"shape": render(ink), "timing": ink}
        one_device = all(known.pointer == ink.pointer for known in self.inks)
        rulings = {}
        for name, judge in self._judges.items():
            verdict = judge.verify(seen[name])
            rates = (
                shape_model().error_rates(ink.pointer, verdict.references) if name == "shape" else verdict.error_rates
            )
            rulings[name] = Ruling(verdict, judge.explain(seen[name], verdict), rates if one_device else ())
        self.attempts.append(Attempt(len(self.attempts) + 1, player, by_signer, upload, rulings))
        return self.attempts[-1]

    def forgeries(self) -> list[Attempt]:
        """The best first."""
        return sorted((one for one in self.attempts if not one.by_signer), key=lambda one: one.standing, reverse=True)


def ink_of(upload: Upload) -> Ink:
    if not isinstance(upload.signature, Ink):
        raise InputError("The challenge takes drawn signatures, since a picture has no timing.")
    return upload.signature
