"""Check questioned signatures against one person's references."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from weakref import WeakKeyDictionary

from siglib.dataset import content_digest
from siglib.errors import InputError
from siglib.limits import MAX_REFERENCES
from siglib.signature import Kind, Scan, Signature, source_of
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
from siglib.verification.hands import Views, may_imitate
from siglib.verification.matchers import Difference, common_ground, is_simple_mark, same_way_up, template_of, trace_of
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
        styles: Sequence[int] = (),
    ) -> None:
        """A retrained matcher replaces the built-in one. Another method's `model` gives the score alone.

        For a person who signs in several ways, `styles` numbers each reference's. Without it, references that look like
        several people's give no match.
        """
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
        self.styles = tuple(styles) or (0,) * len(self.references)
        if len(self.styles) != len(self.references):
            raise InputError(f"There are {len(self.styles)} styles for {len(self.references)} references.")
        groups: dict[tuple[Kind, int], list[int]] = defaultdict(list)
        for position, (reference, style) in enumerate(zip(self.references, self.styles, strict=True)):
            groups[reference.kind, style].append(position)
        self._by_style = [self._sorted_by_hand(positions) for positions in groups.values()]
        self._hands = [hand for hands in self._by_style for hand in hands]
        self._prepared = {(view.model, tuple(view.positions)): view for hand in self._hands for view in hand.each}
        self._kinships: WeakKeyDictionary[Signature, tuple[float, Views]] = WeakKeyDictionary()

    def verify(self, questioned: Signature) -> Verdict:
        if not isinstance(questioned, Signature):
            raise TypeError("The questioned signature is what siglib.read returns, not a path or an array.")
        given = the_signature(questioned)
        verdict = self._verdict(given)
        if verdict.decision in ("match", "copy") or (questioned := self._upright(given)) is given:
            return verdict
        verdict = self._verdict(questioned)
        return replace(verdict, notes=(caveats.TURNED, *verdict.notes))

    def explain(self, questioned: Signature, verdict: Verdict) -> Difference:
        """Where `questioned` differs from the nearest reference. A mismatch of 1 is usual among the references."""
        questioned = the_signature(questioned)
        if caveats.TURNED in verdict.notes:
            questioned = self._upright(questioned)
        prepared = self._ground_for(questioned, self._nearest_hand(questioned))
        ours, theirs = (template_of(one, prepared.matcher) for one in (questioned, self.references[verdict.nearest]))
        difference = prepared.matcher.explain(ours, theirs)
        return replace(difference, mismatch=difference.mismatch / prepared.usual_cost)

    def hands(self) -> list[list[int]]:
        """The positions of the references that count, in groups that are each of one kind and one way of signing."""
        return [hand.positions for hand in self._hands]

    def mixed(self) -> list[list[int]]:
        """Those groups that look like different people's, though they are given as one style. Empty if none do."""
        return [hand.positions for hands in self._by_style if len(hands) > 1 for hand in hands]

    def disagreeing(self) -> list[int]:
        """The positions of references that do not fit the others of their kind and style."""
        unlike = {at for hand in self._hands for at in hand.each[0].disagreeing}
        return sorted(unlike | {at for hands in self._by_style for hand in hands[1:] for at in hand.positions})

    def repeated(self) -> list[int]:
        """The positions of references that are copies of earlier ones, and so do not count."""
        counted = {position for hand in self._hands for position in hand.positions}
        return [position for position in range(len(self.references)) if position not in counted]

    def too_simple(self) -> bool:
        """Whether some of the references are a mark that anyone could make."""
        return any(self._is_simple(hand.positions) for hand in self._hands)

    def _verdict(self, questioned: Signature) -> Verdict:
        prepared = self._ground_for(questioned, self._nearest_hand(questioned))
        template = template_of(questioned, prepared.matcher)
        costs = prepared.costs(template)
        counted = [self.references[position] for position in prepared.positions]
        too_simple = self._is_simple(prepared.positions)  # any two such marks are a warp of each other
        copied = None if too_simple else prepared.copied(template, costs)
        score, scorer = self._score(questioned, counted, prepared.score(template, costs)), self._scorer(prepared)

        by_outline = scorer is outline_model()
        weakness = caveats.weakness([questioned, *counted], by_outline=by_outline)
        margin = WEAK_EVIDENCE_MARGIN if weakness else 0.0
        if isinstance(scorer, Model):  # other methods' error rates were measured without it
            margin += FEW_REFERENCES_MARGINS.get(len(prepared), 0)
        lifted = isinstance(questioned, Scan) and questioned.lifted
        bounds = thresholds(self.strictness, margin)[0], thresholds(self.strictness, margin + LIFTED_MARGIN * lifted)[1]
        decision: Decision = "copy" if copied is not None else decide(score, *bounds)
        foreign = decision == "no match" and self._kinship(questioned) <= NO_MATCH_UP_TO
        generated = bool(source_of(questioned)) and not foreign
        as_pictures, mixed = counted[0].kind != questioned.kind, self.mixed()
        # Another medium alone changes a hand, and a rounded clock its rhythm: only the shape can then reject it.
        rounded = decision == "no match" and not foreign and caveats.any_coarse_clock([questioned, *counted])
        unsure = rounded or (as_pictures and decision != "copy" and not foreign)
        if generated:  # however far it strays, it was made from a signature of this shape
            decision = "copy"
        elif unsure or too_simple or (mixed and decision == "match"):
            decision = "inconclusive"
        foreign = foreign and decision == "no match"

        rates = scorer.error_rates(caveats.device_of(questioned), len(prepared))
        unmeasured = caveats.why_unmeasured([questioned, *counted], rates, self.strictness, by_outline=by_outline)
        notes = [caveats.on_mixed(mixed)] if mixed else []
        if lifted and decision in ("no match", "inconclusive") and not (foreign or too_simple):
            notes.append(caveats.LIFTED)
        if foreign and isinstance(questioned, Scan):
            notes.append(caveats.FOREIGN)
        if rounded:
            notes.append(caveats.ROUNDED)
        repeats = len(self.repeated())
        notes += caveats.on_references(questioned, self.references, repeats=repeats, disagreeing=prepared.disagreeing)
        notes += () if as_pictures else caveats.on_weakness(weakness)
        notes += self.model.notes if self.model and not by_outline else ()
        advice = (caveats.SIGN_IN_FULL,) if too_simple else (caveats.SORT,) if mixed else ()
        return Verdict(
            decision=decision,
            score=score,
            references=len(prepared),
            nearest=prepared.positions[costs[:, 0].argmin()] if copied is None else copied,
            model_version=scorer.version,
            strictness=self.strictness,
            match_from=bounds[0],
            no_match_up_to=bounds[1],
            as_pictures=as_pictures,
            generated=generated,
            unrelated=foreign and not self._may_imitate(questioned),
            too_simple=too_simple,
            mixed=bool(mixed),
            styles=self.styles if any(self.styles) else (),
            error_rates_by_strictness=() if unmeasured or too_simple or mixed else rates,
            unmeasured=unmeasured,
            notes=tuple(notes),
            advice=(advice or caveats.advice(questioned, counted)) if decision == "inconclusive" else (),
        )

    def _scorer(self, prepared: References) -> Model | ChosenModel:
        return self.model if isinstance(self.model, ChosenModel) else prepared.model

    def _score(self, questioned: Signature, counted: list[Signature], by_matcher: float) -> float:
        if self.model:
            check_fits(self.model, "verify", [questioned, *counted])
        if not isinstance(self.model, ChosenModel):
            return by_matcher
        ours, *theirs = map(self.model.prepare, same_way_up([questioned, *counted]))
        return self.model.score(ours, theirs)

    def _sorted_by_hand(self, positions: list[int]) -> list[Views]:
        """By the built-in model, so that what was enrolled as one person's is that under any model."""
        own = {at: self.references[at] for at in positions}
        if self._is_simple(positions):  # only the very same one counts as a repeat
            own = dict(sorted({content_digest(one): (at, one) for at, one in reversed(own.items())}.values()))
        model = model_for(built_in_model(own[positions[0]].kind), map(trace_of, own.values()), by_shape=False)
        templates = {at: template_of(one, model.matcher) for at, one in own.items()}
        views = Views.of(model, templates, distinct=self._is_simple(positions))
        # Only the references that count have a say in the model.
        return views.hands() if views.positions == positions else self._sorted_by_hand(views.positions)

    def _is_simple(self, positions: list[int]) -> bool:
        return fmean(is_simple_mark(self.references[at]) for at in positions) > 0.5

    def _upright(self, questioned: Signature) -> Signature:
        """The way up that the references are."""
        if not isinstance(questioned, Scan):
            return questioned
        return fitted(questioned, self._outlines_for(questioned).templates, self._kinship)

    def _may_imitate(self, questioned: Signature) -> bool:
        outlines = (self._ground_for(questioned, hand, by_shape=True) for hand in self._hands_for(questioned))
        return isinstance(questioned, Scan) and any(
            may_imitate(template_of(questioned, own.matcher), own) for own in outlines
        )

    def _kinship(self, questioned: Signature) -> float:
        return self._likeliest(questioned)[0]

    def _nearest_hand(self, questioned: Signature) -> Views:
        hands = self._hands_for(questioned)
        return hands[0] if len(hands) == 1 else self._likeliest(questioned)[1]

    def _likeliest(self, questioned: Signature) -> tuple[float, Views]:
        """By a score against strangers, from shape alone. To the network, a poor forgery looks as foreign as those."""

        def kinship(hand: Views) -> tuple[float, Views]:
            prepared = self._ground_for(questioned, hand, by_shape=True)
            template = template_of(questioned, prepared.matcher)
            return prepared.stranger_score(template, prepared.costs(template)), hand

        if questioned not in self._kinships:
            self._kinships[questioned] = max(map(kinship, self._hands_for(questioned)), key=lambda one: one[0])
        return self._kinships[questioned]

    def _outlines_for(self, questioned: Signature) -> References:
        return self._ground_for(questioned, self._nearest_hand(questioned), by_shape=True)

    def _hands_for(self, questioned: Signature) -> list[Views]:
        kinds = [self.references[hand.positions[0]].kind for hand in self._hands]
        return [self._hands[index] for index in common_ground(questioned.kind, kinds)[1]]

    def _ground_for(self, questioned: Signature, hand: Views, *, by_shape: bool = False) -> References:
        own = {at: self.references[at] for at in hand.positions}
        kind = common_ground(questioned.kind, [own[hand.positions[0]].kind])[0]
        model = self.model if isinstance(self.model, Model) and self.model.kind == kind else built_in_model(kind)
        traces = (trace_of(one, kind) for one in (questioned, *own.values()))
        model = model_for(model, traces, by_shape=by_shape or questioned.kind != own[hand.positions[0]].kind)
        if (key := (model, tuple(own))) not in self._prepared:
            self._prepared[key] = References(model, {at: template_of(one, model.matcher) for at, one in own.items()})
        return self._prepared[key]
