"""Where the decisions lie on the scale of scores, and how often they are wrong there."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from siglib.signature import Floats, Kind, Mask

Decision = Literal["match", "no match", "inconclusive", "copy"]
Strictness = Literal["lenient", "balanced", "strict"]

# 0.85 is seven times likelier from the writer than from a skilled forger.
MATCH_FROM: dict[Strictness, float] = {"lenient": 0.3, "balanced": 0.85, "strict": 1.7}
NO_MATCH_UP_TO = -0.85
WEAK_EVIDENCE_MARGIN = 0.7  # both thresholds move out by this where the score was not calibrated for the input
LIFTED_MARGIN = 1.2  # "no match" alone moves out by this for a signature from a page, which can only lose by it
FEW_REFERENCES_MARGINS = {1: 0.3, 2: 0.15}  # and by these, so that fewer references let no more forgeries pass
NAMING_MARGINS: dict[Kind, float] = {"scan": 0.6, "ink": 0.0}  # simple signatures on paper have many lookalikes
CLEAR_LEAD = 1.0  # that a named person has over the next candidate: ten times as likely


def decision_for(score: float, match_from: float, no_match_up_to: float) -> Decision:
    return "match" if score >= match_from else "no match" if score <= no_match_up_to else "inconclusive"


def thresholds(strictness: Strictness, margin: float = 0.0) -> tuple[float, float]:
    """The lowest score of a match, and the highest of "no match"."""
    return round(MATCH_FROM[strictness] + margin, 2), round(NO_MATCH_UP_TO - margin, 2)


def naming_threshold(people: int) -> float:
    """Each further person is another chance for an impostor to resemble someone, so the bar rises with them."""
    return float(np.log10(max(people, 10) / 3))


def names_someone(scores: Floats, threshold: float) -> Mask:
    """For each row of (signatures, people) scores: whether the best is high enough, and no near tie."""
    best = scores.max(axis=1, keepdims=True)
    return np.asarray((best[:, 0] >= threshold) & ((scores > best - CLEAR_LEAD).sum(axis=1) == 1))


@dataclass(frozen=True)
class ErrorRates:
    """Shares of trials at the thresholds of a strictness, on writers that the model was not fitted on."""

    dataset: str
    device: str  # "scan", or the pointer
    writers: int
    references: int
    skilled_accepted: float
    random_accepted: float
    genuine_rejected: float
    inconclusive: float  # the mean of the shares among genuine signatures and among skilled forgeries
    strictness: Strictness = "balanced"

    @classmethod
    def measure(
        cls,
        dataset: str,
        device: str,
        writers: int,
        references: int,
        genuine: Floats,
        skilled: Floats,
        random: Floats,
        strictness: Strictness = "balanced",
        margin: float = 0.0,
    ) -> "ErrorRates":
        high, low = thresholds(strictness, margin)
        undecided = [((scores > low) & (scores < high)).mean() for scores in (genuine, skilled)]
        outcomes = (skilled >= high, random >= high, genuine <= low, undecided)
        passed, impostors, rejected, unsure = (round(float(np.mean(each)), 5) for each in outcomes)
        return cls(dataset, device, writers, references, passed, impostors, rejected, unsure, strictness)
