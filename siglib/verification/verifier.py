"""Check questioned signatures against one person's references: score, decide, explain."""

from collections.abc import Iterable, Sequence

from siglib.detection.reading import the_signature
from siglib.errors import InputError
from siglib.signature import Signature
from siglib.verification.deciding import decide
from siglib.verification.explaining import explain
from siglib.verification.hands import Enrolled
from siglib.verification.matchers import Difference
from siglib.verification.references import check_reference_count, refuse_generated
from siglib.verification.scoring import Comparison
from siglib.verification.thresholds import MATCH_FROM, Strictness
from siglib.verification.trained import Model
from siglib.verification.verdict import Verdict


class Verifier:
    """Verify signatures against one person's references, which are prepared once for any number of checks.

    Parameters
    ----------
    references : iterable of Scan or Ink
        1 to 50 genuine signatures, as `read` gives them. Copies of each other count once.
    model : Model, optional
        A trained run's model, in place of the built-in one.
    strictness : {"lenient", "balanced", "strict"}, default "balanced"
        How much evidence a match takes.
    styles : sequence of int, optional
        For a person who signs in several ways: a number for each reference's. A signature is judged against the style
        that it is most like. Without it, references that look like several people's give no match.

    Raises
    ------
    InputError
        If a reference is no signature or was generated, or if there are too few or too many.

    Examples
    --------
    >>> references = [siglib.read(f"known-{number}.png") for number in (1, 2, 3)]
    >>> siglib.Verifier(references).verify(siglib.read("questioned.png")).decision
    'match'
    """

    def __init__(
        self,
        references: Iterable[Signature],
        model: Model | None = None,
        *,
        strictness: Strictness = "balanced",
        styles: Sequence[int] = (),
    ) -> None:
        if strictness not in MATCH_FROM:
            raise InputError(f"The strictness is one of {', '.join(MATCH_FROM)}; not {strictness!r}.")
        self.model, self.strictness = model, strictness
        self.references = _checked(tuple(references))
        self.styles = tuple(styles) or (0,) * len(self.references)
        if len(self.styles) != len(self.references):
            raise InputError(f"There are {len(self.styles)} styles for {len(self.references)} references.")
        self._enrolled = Enrolled(self.references, self.styles)

    def verify(self, questioned: Signature) -> Verdict:
        """Tell whether a signature is this person's.

        Parameters
        ----------
        questioned : Scan or Ink
            A signature, or a page that holds one. A scan may lie any way up.

        Returns
        -------
        Verdict

        Raises
        ------
        InputError
            If it is no signature, a page of several, or of a kind that the chosen model does not take.

        Examples
        --------
        >>> verifier = siglib.Verifier([siglib.read("known-1.png"), siglib.read("known-2.png")])
        >>> verifier.verify(siglib.read("questioned.png")).score > 0
        True
        """
        if not isinstance(questioned, Signature):
            raise TypeError("The questioned signature is what siglib.read returns, not a path or an array.")
        comparison = Comparison(the_signature(questioned), self._enrolled, self.model)
        outcome = decide(comparison, self.strictness)
        if outcome.decision not in ("match", "copy") and (turned := comparison.better_turned()):
            comparison, outcome = turned, decide(turned, self.strictness)
        return explain(comparison, outcome)

    def explain(self, questioned: Signature, verdict: Verdict) -> Difference:
        """Show where a signature differs from the nearest reference.

        Parameters
        ----------
        questioned : Scan or Ink
        verdict : Verdict
            What `verify` answered for it.

        Returns
        -------
        ScanDifference or InkDifference
            The `points` of its line, and a `mismatch` for each. A mismatch of 1 is usual among the references.

        Examples
        --------
        >>> verifier, questioned = siglib.Verifier([siglib.read("known-1.png")]), siglib.read("questioned.png")
        >>> difference = verifier.explain(questioned, verifier.verify(questioned))
        >>> x, y = difference.points[difference.mismatch.argmax()]
        """
        comparison = Comparison(the_signature(questioned), self._enrolled, self.model, verdict.quarter_turns)
        return comparison.difference(verdict.nearest)

    def hands(self) -> list[list[int]]:
        """The indices of the references that count, in groups that are each of one kind and one way of signing."""
        return [hand.positions for hand in self._enrolled.hands]

    def mixed(self) -> list[list[int]]:
        """Those groups that look like different people's, though they are given as one style. Empty if none do.

        Examples
        --------
        >>> siglib.Verifier([siglib.read("known-1.png"), siglib.read("known-2.png")]).mixed()
        []
        """
        return self._enrolled.mixed

    def disagreeing(self) -> list[int]:
        """The indices of references that do not fit the others of their kind and style."""
        return self._enrolled.disagreeing

    def repeated(self) -> list[int]:
        """The indices of references that are copies of earlier ones, and so do not count."""
        return self._enrolled.repeated

    def too_simple(self) -> bool:
        """Whether some of the references are a mark that anyone could make."""
        return any(map(self._enrolled.are_simple, self.hands()))


def _checked(references: tuple[Signature, ...]) -> tuple[Signature, ...]:
    if not references:
        raise InputError("At least one reference is needed.")
    if not all(isinstance(reference, Signature) for reference in references):
        raise TypeError("References are what siglib.read returns, not paths or arrays.")
    check_reference_count(len(references))
    references = tuple(map(the_signature, references))
    refuse_generated(references)
    return references
