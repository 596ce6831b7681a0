"""Set the lab's methods against the matcher: trained on the same writers, and given the very same trials."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from siglib.core.tables import Row
from siglib.dataset import Dataset, Sample
from siglib.errors import InputError
from siglib.evaluation.metrics import equal_error_rate, interval_over_writers
from siglib.ink.rendering import as_scan
from siglib.methods import method_named
from siglib.methods.context import Progress, RunContext
from siglib.methods.matchers.settings import MatcherSettings
from siglib.methods.matchers.tables import skilled_figures
from siglib.methods.matchers.trials import TEST_DRAWS, TEST_PROTOCOLS, Study, can_be_tried, draws
from siglib.signature import Floats
from siglib.verification.matchers import template_of
from siglib.verification.model import TemplateModel, outline_model
from siglib.verification.references import References

Scorer = Callable[[Sequence[str], Sequence[str]], Floats]  # of questioned signatures against references, by digest

AS_PICTURES = ", as pictures"


def standings(
    name: str,
    study: Study,
    training: Dataset,
    test: Dataset,
    settings: MatcherSettings,
    context: RunContext,
    start: float,
) -> list[Row]:
    """Best first. A method that cannot work on the data has a `reason` in place of figures."""
    rows = [{"method": name} | _figures(study.scores(settings.references))]
    contenders = list(_contenders(training, test, settings, context))
    for index, (key, title, make) in enumerate(contenders):
        share = (1 - start) / len(contenders)
        progress = context.part(start + index * share, share, title)
        try:
            rows.append(
                {"method": title, "key": key} | _figures(_same_trials(make(progress), study, settings, progress))
            )
        except InputError as error:
            rows.append({"method": title, "reason": str(error)})
    return sorted(rows, key=lambda row: float(row.get("eer", np.inf)))


def _contenders(
    training: Dataset, test: Dataset, settings: MatcherSettings, context: RunContext
) -> Iterator[tuple[str, str, Callable[[Progress], Scorer]]]:
    drawn = settings.kind == "ink"
    for name, changes in settings.rivals(len(training.writers)).items():
        method = method_named(name)
        as_pictures = drawn and method.kind == "scan"
        make = partial(_trained, name, changes, training, test, context, as_pictures=as_pictures)
        yield name.replace("-", "_"), method.title + AS_PICTURES * as_pictures, make
    if drawn:
        yield "outline", "Scan matcher" + AS_PICTURES, lambda _: _by_matcher(outline_model(), test)


def _trained(
    name: str,
    changes: dict[str, object],
    training: Dataset,
    test: Dataset,
    context: RunContext,
    progress: Progress,
    *,
    as_pictures: bool,
) -> Scorer:
    method, loaders = method_named(name), {one.digest: _drawn(one) if as_pictures else one for one in test.samples}
    if as_pictures:
        training = replace(training, samples=tuple(map(_drawn, training.samples)))
    matcher = method.load(method.train(training, method.settings.build(changes), context.inside(progress)).model)
    features = cache(lambda digest: matcher.prepare(loaders[digest].load()))
    return lambda asked, known: matcher.score(*(np.array(list(map(features, part))) for part in (asked, known)))


def _by_matcher(model: TemplateModel, test: Dataset) -> Scorer:
    loaders = {sample.digest: sample.load for sample in test.samples}
    template = cache(lambda digest: template_of(loaders[digest](), model.matcher))

    def score(asked: Sequence[str], known: Sequence[str]) -> Floats:
        references = References(model, dict(enumerate(map(template, known))))
        return np.array([references.score(one, references.costs(one)) for one in map(template, asked)])

    return score


def _drawn(sample: Sample) -> Sample:
    return replace(sample, kind="scan", load=lambda: as_scan(sample.load()))


def _same_trials(scorer: Scorer, study: Study, settings: MatcherSettings, progress: Progress) -> list[list[Floats]]:
    scores: list[list[Floats]] = [[], [], []]
    for seed, writer in enumerate(study.writers):
        progress(1, "Testing")
        if can_be_tried(writer, settings.references):
            own = np.array(writer.genuine.digests)
            drawn = draws(TEST_PROTOCOLS[settings.kind], writer.size, settings.references, TEST_DRAWS, seed)
            trials = [
                [
                    scorer(asked, own[known].tolist())
                    for asked in (own[later].tolist(), writer.skilled.digests, writer.random.digests)
                ]
                for known, later in drawn
            ]
            for collected, of_role in zip(scores, zip(*trials, strict=True), strict=True):
                collected.append(np.concatenate(of_role))
    return scores


def _figures(scores: list[list[Floats]]) -> Row:
    genuine, skilled, random = scores
    figures = skilled_figures(genuine, skilled)
    low, high = interval_over_writers(equal_error_rate, genuine, skilled)
    strangers = equal_error_rate(np.concatenate(genuine), np.concatenate(random))
    return {name: figures[name] for name in ("eer", "eer_per_writer")} | {
        "eer_low": low,
        "eer_high": high,
        "random_eer": strangers,
    }
