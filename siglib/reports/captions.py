"""The words and figures that go with a verdict, on screen and on paper."""

from siglib.core.wording import counted, percent
from siglib.ink.matcher import InkDifference
from siglib.verification.matchers import Difference
from siglib.verification.verdict import Verdict

LEGEND = "Thin blue agrees; thick orange and red differ. Genuine signatures differ in places too."
MATERIAL = {"scan": "clean scans", "pen": "ink by pen", "touch": "ink by finger"}
ERRORS = {
    "Skilled forgeries accepted": "skilled_accepted",
    "Other people's signatures accepted": "random_accepted",
    "Genuine signatures rejected": "genuine_rejected",
    "Inconclusive": "inconclusive",
}


def difference_caption(verdict: Verdict, difference: Difference) -> str:
    if isinstance(difference, InkDifference):
        return f"The pen's path, by how its movement compares with reference {verdict.nearest + 1}."
    return f"This signature over the nearest reference, number {verdict.nearest + 1}, in grey."


def error_rate_table(verdict: Verdict) -> list[list[str]]:
    """The header first."""
    return [
        ["", *(rates.dataset for rates in verdict.error_rates)],
        *([name, *(percent(getattr(rates, field)) for rates in verdict.error_rates)] for name, field in ERRORS.items()),
    ]


def where_measured(verdict: Verdict) -> str:
    first, writers = verdict.error_rates[0], sum(rates.writers for rates in verdict.error_rates)
    return (
        f"Measured with {counted(first.references, 'reference')} at the same thresholds, on {MATERIAL[first.device]} "
        f"from {writers} writers that the model was not fitted on. Your signatures may fare differently."
    )


def score_line(verdict: Verdict) -> str:
    scale = (
        "not calibrated for this input"
        if verdict.as_pictures or verdict.too_simple or verdict.mixed
        else f"a match from {verdict.match_from:+}, no match from {verdict.no_match_up_to:+} down"
    )
    return f"Score {verdict.score:+.2f} ({scale}). Model {verdict.model_version}."
