"""The answer to one check, and the same in plain words."""

from dataclasses import dataclass

from siglib.verification.thresholds import Decision, ErrorRates, Strictness

MAX_LOG_ODDS = 3  # the measurements hold too few forgeries to back more than a thousand to one


@dataclass(frozen=True)
class Verdict:
    """The answer of `Verifier.verify`.

    Attributes
    ----------
    decision : {"match", "no match", "inconclusive", "copy"}
        A copy is a reference again, or a picture generated from one. It is never a match.
    score : float
        The log10 likelihood ratio of genuine against a skilled forgery. It is finite, and never clipped.
    strength : str
        The decision and its odds in one or two sentences.
    references : int
        How many distinct references counted.
    nearest : int
        The index of the most similar reference, among those given.
    strictness : {"lenient", "balanced", "strict"}
    match_from, no_match_up_to : float
        The thresholds that applied. They lie further out for weak evidence.
    error_rates, error_rates_by_strictness : tuple of ErrorRates
        Measured on such input, one for each dataset: at this strictness, and at all.
    unmeasured : str or None
        Why there are no error rates.
    mixed, too_simple : bool
        Reasons for an inconclusive verdict that no score decides.
    notes, advice : tuple of str
        What to know about the input, and what would help after "inconclusive".
    model_version : str

    Examples
    --------
    >>> verdict = siglib.Verifier([siglib.read("known-1.png")]).verify(siglib.read("known-1.png"))
    >>> verdict.decision, verdict.references, verdict.nearest
    ('copy', 1, 0)
    """

    decision: Decision
    score: float
    references: int
    nearest: int
    model_version: str
    strictness: Strictness
    match_from: float
    no_match_up_to: float
    as_pictures: bool = False  # ink against scans, for which the score is not calibrated
    generated: bool = False  # a copy because its file says that it was made from a signature
    unrelated: bool = False  # no match, and not even an imitation: its outline is another's
    seen_on: str = ""  # a copy because the very same signature stands on another document: which, and where
    beside_a_match: bool = False  # another signature in the same file is a match
    beside_a_doubt: bool = False  # none is, but one of them may be the person's, and this one is another's
    too_simple: bool = False  # inconclusive, since anyone could make the references' mark
    mixed: bool = False  # no match is possible, since the references look like several people's
    quarter_turns: int = 0  # anticlockwise, which made a scan fit the references
    styles: tuple[int, ...] = ()  # of each reference, if the person has several
    error_rates_by_strictness: tuple[ErrorRates, ...] = ()
    unmeasured: str | None = None
    notes: tuple[str, ...] = ()
    advice: tuple[str, ...] = ()

    @property
    def error_rates(self) -> tuple[ErrorRates, ...]:
        return tuple(rates for rates in self.error_rates_by_strictness if rates.strictness == self.strictness)

    @property
    def strength(self) -> str:
        if self.generated:
            return "This picture was generated from a signature, as its file says. Nobody signed it."
        if self.seen_on:
            return (
                f"The very same signature stands on another document: {self.seen_on}. Nobody signs the same way "
                "twice, so on at least one of the two it was pasted."
            )
        if self.decision == "copy":
            return (
                "This is one of the references again, perhaps cut, turned, warped or resized. Nobody signs the same "
                "way twice, so it does not show that the person signed anew."
            )
        if self.unrelated and self.beside_a_match:
            return "Another signature in this file is a match. This one is unlike it, and may be a co-signer's."
        if self.unrelated and self.beside_a_doubt:
            return "Another signature in this file is in doubt. This one is unlike theirs, and may be a co-signer's."
        if self.too_simple:
            return "This mark is too simple to tell writers apart. Anyone could make it as well as the person does."
        if self.mixed and self.decision == "inconclusive":
            return "The references look like more than one person's, so there can be no match until they are sorted."
        if self.as_pictures:
            if self.decision == "no match":
                return "Even as pictures, these look like different signatures."
            return "Compared as pictures, these may be the same signature, but that cannot rule out a forgery."
        if self.decision == "inconclusive":
            side = "to genuine" if self.score > 0 else "to forged"
            lean = "neither way" if abs(self.score) < 0.3 else f"slightly {side}" if abs(self.score) < 1 else side
            return f"The evidence is too weak to decide. It leans {lean}."
        size = abs(self.score)
        grade = "Weak" if size < 0.8 else "Moderate" if size < 2 else "Strong" if size < MAX_LOG_ODDS else "Very strong"
        odds = f"about {float(f'{10**size:.1g}'):,.0f}" if size < MAX_LOG_ODDS else f"over {10**MAX_LOG_ODDS:,}"
        if self.decision == "match":
            return (
                f"{grade} evidence that the same person signed: a likeness this close is {odds} times "
                "more likely from them than from a skilled forger."
            )
        return (
            f"{grade} evidence that this is not the person's usual signature: differences like these are {odds} times "
            "more likely from a forger. But one that its writer disguised, or signed in another way, differs too."
        )
