"""Check questioned signatures against one person's references."""

from collections.abc import Iterable
from dataclasses import replace

from siglib.errors import InputError
from siglib.limits import MAX_REFERENCES
from siglib.signature import Kind, Signature
from siglib.verification import caveats
from siglib.verification.matchers import Difference, common_ground, same_way_up, template_of
from siglib.verification.model import NO_MATCH_UP_TO, Decision, decide, measured_rates
from siglib.verification.references import References
from siglib.verification.trained import ChosenModel
from siglib.verification.verdict import Verdict


def check_reference_count(count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"That makes {count} references; the limit is {MAX_REFERENCES}.")


class Verifier:
    """Prepares the references once; `verify` can then be called any number of times."""

    def __init__(self, references: Iterable[Signature], model: ChosenModel | None = None) -> None:
        """A trained `model` gives the score. Copies and explanations remain the built-in matcher's work."""
        self.model = model
        self.references = tuple(references)
        if not self.references:
            raise InputError("At least one reference is needed.")
        if not all(isinstance(reference, Signature) for reference in self.references):
            raise TypeError("References are what siglib.read returns, not paths or arrays.")
        check_reference_count(len(self.references))
        self._prepared: dict[tuple[Kind, tuple[int, ...]], References] = {}
        self._own = [self._ground_for(kind)[1] for kind in {reference.kind for reference in self.references}]

    def verify(self, questioned: Signature) -> Verdict:
        usable, prepared = self._ground_for(questioned.kind)
        template = template_of(questioned, prepared.matcher.kind)
        costs = prepared.costs(template)
        score, copied = prepared.score(costs), prepared.copied(template, costs)
        counted = [self.references[position] for position in prepared.positions]
        as_pictures = counted[0].kind != questioned.kind

        version, device = prepared.model.version, caveats.device_of(questioned)
        rates = measured_rates(version, device, len(prepared))
        if self.model:
            self.model.check_fits("verify", [questioned, *counted])
            ours, *theirs = map(self.model.prepare, same_way_up([questioned, *counted]))
            score = self.model.score(ours, theirs)
            version, rates = self.model.version, self.model.error_rates(device, len(prepared))

        decision: Decision = "copy" if copied is not None else decide(score)
        unrelated = decision == "no match" and prepared.stranger_score(costs) <= NO_MATCH_UP_TO
        if as_pictures and decision != "copy" and not unrelated:  # the medium alone changes a hand
            decision = "inconclusive"

        unmeasured = caveats.why_unmeasured([questioned, *counted], model_measured=bool(rates))
        return Verdict(
            decision=decision,
            score=score,
            references=len(prepared),
            nearest=prepared.positions[costs[:, 0].argmin()] if copied is None else copied,
            model_version=version,
            as_pictures=as_pictures,
            error_rates=() if unmeasured else rates,
            unmeasured=unmeasured,
            notes=caveats.notes(questioned, self.references, prepared, usable=usable, unrelated=unrelated)
            + (self.model.notes if self.model else ()),
            advice=caveats.advice(questioned, counted) if decision == "inconclusive" else (),
        )

    def explain(self, questioned: Signature, verdict: Verdict) -> Difference:
        """Where `questioned` differs from the nearest reference. A mismatch of 1 is usual among the references."""
        prepared = self._ground_for(questioned.kind)[1]
        ours, theirs = (
            template_of(one, prepared.matcher.kind) for one in (questioned, self.references[verdict.nearest])
        )
        difference = prepared.matcher.explain(ours, theirs)
        return replace(difference, mismatch=difference.mismatch / prepared.usual_cost)

    def disagreeing(self) -> list[int]:
        """The positions of references that do not fit the others of their kind."""
        return sorted(position for prepared in self._own for position in prepared.disagreeing)

    def repeated(self) -> list[int]:
        """The positions of references that are copies of earlier ones, and so do not count."""
        counted = {position for prepared in self._own for position in (*prepared.positions, *prepared.strays)}
        return [position for position in range(len(self.references)) if position not in counted]

    def _ground_for(self, questioned: Kind) -> tuple[int, References]:
        kind, positions = common_ground(questioned, [reference.kind for reference in self.references])
        key = (kind, tuple(positions))
        if key not in self._prepared:
            self._prepared[key] = References(kind, {at: template_of(self.references[at], kind) for at in positions})
        return len(positions), self._prepared[key]
