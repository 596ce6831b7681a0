"""Check questioned signatures against one person's references."""

from collections.abc import Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from siglib.errors import InputError
from siglib.limits import MAX_REFERENCES
from siglib.signature import Scan, Signature, source_of
from siglib.verification import caveats
from siglib.verification.decisions import (
    FEW_REFERENCES_MARGINS,
    LIFTED_MARGIN,
    MATCH_FROM,
    NO_MATCH_UP_TO,
    WEAK_EVIDENCE_MARGIN,
    Decision,
    Strictness,
    decide,
    thresholds,
)
from siglib.verification.generated import refuse_generated
from siglib.verification.matchers import Difference, common_ground, same_way_up, template_of, trace_of
from siglib.verification.model import Model, built_in_model, model_for, outline_model
from siglib.verification.pages import the_signature
from siglib.verification.references import References
from siglib.verification.trained import ChosenModel, check_fits
from siglib.verification.turning import fitted
from siglib.verification.verdict import Verdict


def check_reference_count(count: int) -> None:
    if count > MAX_REFERENCES:
        raise InputError(f"That makes {count} references; the limit is {MAX_REFERENCES}.")


class Verifier:
    """Prepares the references once; `verify` can then be called any number of times."""

    def __init__(
        self,
        references: Iterable[Signature],
        model: Model | ChosenModel | None = None,
        *,
        strictness: Strictness = "balanced",
    ) -> None:
        """A retrained matcher replaces the built-in one. Another method's `model` gives the score alone."""
        if strictness not in MATCH_FROM:
            raise InputError(f"The strictness is one of {', '.join(MATCH_FROM)}; not {strictness!r}.")
        self.model, self.strictness = model, strictness
        self.references = tuple(references)
        if not self.references:
            raise InputError("At least one reference is needed.")
        if not all(isinstance(reference, Signature) for reference in self.references):
            raise TypeError("References are what siglib.read returns, not paths or arrays.")
        check_reference_count(len(self.references))
        self.references = tuple(map(the_signature, self.references))
        refuse_generated(self.references)
        self._prepared: dict[tuple[Model, tuple[int, ...]], References] = {}
        self._kinships: WeakKeyDictionary[Signature, float] = WeakKeyDictionary()
        self._own = [self._ground_for(one)[1] for one in {one.kind: one for one in self.references}.values()]

    def verify(self, questioned: Signature) -> Verdict:
        if not isinstance(questioned, Signature):
            raise TypeError("The questioned signature is what siglib.read returns, not a path or an array.")
        given = the_signature(questioned)
        verdict = self._verdict(given)
        if verdict.decision in ("match", "copy") or (questioned := self._upright(given)) is given:
            return verdict
        verdict = self._verdict(questioned)
        return replace(verdict, notes=(caveats.TURNED, *verdict.notes))

    def _verdict(self, questioned: Signature) -> Verdict:
        usable, prepared = self._ground_for(questioned)
        template = template_of(questioned, prepared.matcher)
        costs = prepared.costs(template)
        score, copied = prepared.score(template, costs), prepared.copied(template)
        counted = [self.references[position] for position in prepared.positions]
        as_pictures = counted[0].kind != questioned.kind

        version, device = prepared.model.version, caveats.device_of(questioned)
        rates = prepared.model.error_rates(device, len(prepared))
        if self.model:
            check_fits(self.model, "verify", [questioned, *counted])
        if isinstance(self.model, ChosenModel):
            ours, *theirs = map(self.model.prepare, same_way_up([questioned, *counted]))
            score = self.model.score(ours, theirs)
            version, rates = self.model.version, self.model.error_rates(device, len(prepared))

        by_outline = prepared.model is outline_model() and not isinstance(self.model, ChosenModel)
        weakness = caveats.weakness([questioned, *counted], by_outline=by_outline)
        margin = WEAK_EVIDENCE_MARGIN * bool(weakness)
        if not isinstance(self.model, ChosenModel):  # whose error rates were measured without it
            margin += FEW_REFERENCES_MARGINS.get(len(prepared), 0)
        lifted = isinstance(questioned, Scan) and questioned.lifted
        bounds = thresholds(self.strictness, margin)[0], thresholds(self.strictness, margin + LIFTED_MARGIN * lifted)[1]
        decision: Decision = "copy" if copied is not None else decide(score, *bounds)
        unrelated = decision == "no match" and self._kinship(questioned) <= NO_MATCH_UP_TO
        generated = bool(source_of(questioned)) and not unrelated
        if generated:  # however far it strays, it was made from a signature of this shape
            decision = "copy"
        if as_pictures and decision != "copy" and not unrelated:  # the medium alone changes a hand
            decision = "inconclusive"

        unmeasured = caveats.why_unmeasured([questioned, *counted], rates, self.strictness, by_outline=by_outline)
        return Verdict(
            decision=decision,
            score=score,
            references=len(prepared),
            nearest=prepared.positions[costs[:, 0].argmin()] if copied is None else copied,
            model_version=version,
            strictness=self.strictness,
            match_from=bounds[0],
            no_match_up_to=bounds[1],
            as_pictures=as_pictures,
            generated=generated,
            unrelated=unrelated,
            error_rates_by_strictness=() if unmeasured else rates,
            unmeasured=unmeasured,
            notes=(caveats.LIFTED,) * (lifted and decision in ("no match", "inconclusive") and not unrelated)
            + caveats.notes(questioned, self.references, prepared, usable=usable, unrelated=unrelated)
            + (() if as_pictures else caveats.on_weakness(weakness))
            + (self.model.notes if self.model and not by_outline else ()),
            advice=caveats.advice(questioned, counted) if decision == "inconclusive" else (),
        )

    def explain(self, questioned: Signature, verdict: Verdict) -> Difference:
        """Where `questioned` differs from the nearest reference. A mismatch of 1 is usual among the references."""
        questioned = the_signature(questioned)
        if caveats.TURNED in verdict.notes:
            questioned = self._upright(questioned)
        prepared = self._ground_for(questioned)[1]
        ours, theirs = (template_of(one, prepared.matcher) for one in (questioned, self.references[verdict.nearest]))
        difference = prepared.matcher.explain(ours, theirs)
        return replace(difference, mismatch=difference.mismatch / prepared.usual_cost)

    def disagreeing(self) -> list[int]:
        """The positions of references that do not fit the others of their kind."""
        return sorted(position for prepared in self._own for position in prepared.disagreeing)

    def repeated(self) -> list[int]:
        """The positions of references that are copies of earlier ones, and so do not count."""
        counted = {position for prepared in self._own for position in (*prepared.positions, *prepared.strays)}
        return [position for position in range(len(self.references)) if position not in counted]

    def _upright(self, questioned: Signature) -> Signature:
        """The way up that the references are."""
        if not isinstance(questioned, Scan):
            return questioned
        return fitted(questioned, self._ground_for(questioned, by_shape=True)[1].templates, self._kinship)

    def _kinship(self, questioned: Signature) -> float:
        """A score against strangers, by shape alone. To the network, a poor forgery looks as foreign as a stranger."""
        if questioned not in self._kinships:
            prepared = self._ground_for(questioned, by_shape=True)[1]
            template = template_of(questioned, prepared.matcher)
            self._kinships[questioned] = prepared.stranger_score(template, prepared.costs(template))
        return self._kinships[questioned]

    def _ground_for(self, questioned: Signature, *, by_shape: bool = False) -> tuple[int, References]:
        kind, positions = common_ground(questioned.kind, [reference.kind for reference in self.references])
        model = self.model if isinstance(self.model, Model) and self.model.kind == kind else built_in_model(kind)
        by_shape = by_shape or questioned.kind != self.references[positions[0]].kind
        prepared = self._references(model_for(model, [trace_of(questioned, kind)], by_shape=by_shape), positions)
        # Only the references that count have a say in the model.
        model = model_for(prepared.model, (template.trace for template in prepared.templates), by_shape=False)
        return len(positions), self._references(model, positions)

    def _references(self, model: Model, positions: list[int]) -> References:
        key = (model, tuple(positions))
        if key not in self._prepared:
            templates = {at: template_of(self.references[at], model.matcher) for at in positions}
            self._prepared[key] = References(model, templates)
        return self._prepared[key]
