"""Warnings about priors: where one decides alone, and where the data contradict one."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain

import numpy as np

from gibbous.checks import Floats, warn_caller
from gibbous.mixed.draws import Draws
from gibbous.mixed.model import LinearPredictor
from gibbous.mixed.undetermined import FreedDesign
from gibbous.priors import Prior, PriorWarning
from gibbous.terms import FixedEffects

#: Maps the name of a term, and of one of its parameters, to the argument that sets that parameter's prior.
#: The likelihood's own parameters have "" for their term.
Argument = Callable[[str, str], str]

_DETERMINED = 0.03  # a posterior sd below this share of the prior's shows that the data decide
_FAR, _VERY_FAR = 2.6, 4  # prior sds; the first is a tail of about _SMALL_TAIL
_SMALL_TAIL = 0.005
_NOTABLE_PULL = 0.5  # posterior sds by which the prior moves the estimate
_MOST_NAMED = 8


def in_priors(term: str, parameter: str) -> str:
    return f"priors={{{parameter!r}: ...}}" + " or beta_prior=" * (term == "beta")


def in_terms(term: str, parameter: str) -> str:
    return {"beta": "beta_prior=", "": "priors="}.get(term, f"the priors= of the term {term}")


def warn_about_priors(draws: Draws, argument: Argument) -> None:
    model = draws.model
    sides = model.likelihood.sides(model.observations, model.offset)
    undetermined = map(partial(_undetermined, draws), model.predictors, sides)
    for message in chain(*undetermined, _contradicted(draws, argument)):
        warn_caller(message, PriorWarning)


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    # Terms come last, and must not be lost behind a factor's many levels.
    return ", ".join(names[: _MOST_NAMED - 3] + names[_MOST_NAMED - 3 :][-3:]) + more


def _undetermined(draws: Draws, predictor: LinearPredictor, sides: Floats) -> Iterator[str]:
    fixed = predictor.fixed
    patterns = [pattern for term in predictor.terms if (pattern := term.pattern()) is not None]
    # Narrow posteriors spare large data the algebra, unless a walk's small scale may be what narrows them.
    if fixed is not None and not any(pattern.may_repeat for pattern in patterns):
        narrow = draws.of(fixed, slice(None)).std(axis=0) < _DETERMINED * fixed.prior_sd()
        fixed = None if narrow.all() else fixed
    if fixed is None and not patterns:
        return
    if np.isnan(sides).all():
        return
    if fixed is not None and draws.model.likelihood.family.has_cuts:
        fixed = FixedEffects(fixed.columns().after_ones().for_products(), ["the cuts", *fixed.names])
    design = FreedDesign(fixed, ~np.isnan(sides))
    if aliased := design.aliased(patterns):
        yield (
            f"The data cannot determine {_listed(aliased)}, so the prior alone decides: a cell has no "
            "rows, or some columns or terms can stand in for others. Fitted values are sound, but do not "
            "interpret these by themselves; drop a term or merge levels."
        )
    known = set(aliased)
    if separated := [name for name in design.separated(sides) if name not in known]:
        yield (
            f"The outcomes are separated, as by a level with no events, so the data bound "
            f"{_listed(separated)} on one side at most, and the prior alone decides the size. Merge levels, "
            "make the factor a random effect, or set a prior that you believe."
        )


def _contradicted(draws: Draws, argument: Argument) -> Iterator[str]:
    def advice(prior: str, found: str, term: str, parameter: str) -> str:
        return (
            f"The data contradict the prior {prior}: {found}, and the prior pulls on the fit. "
            f"Give a wider one with {argument(term, parameter)}."
        )

    for term in draws.model.terms:
        if isinstance(term, FixedEffects):
            if conflict := _coefficient_conflict(draws, term) or _level_conflict(draws, term):
                name, mean, sd, found = conflict
                yield advice(f"{name} ~ Normal(mean={mean:.4g}, sd={sd:.4g})", found, term.name, name)
            continue
        start = draws.model.span(term.name).start
        for key, prior in term.priors_as_reported().items():
            column, name = start + term.summary_names.index(key), f"{term.name}.{key}"
            if sign := _hyperparameter_conflict(prior, draws.natural(slice(column, column + 1))[:, 0]):
                yield advice(prior.describe(name), sign, term.name, name)
    likelihood, own = draws.model.likelihood, draws.own()
    if not likelihood.cuts_at_means and not likelihood.notes(own):
        for (name, prior), values in zip(likelihood.priors.items(), own.T, strict=True):
            if sign := _hyperparameter_conflict(prior, values):
                yield advice(prior.describe(name), sign, "", name)


def _is_conflict(distance: Floats, sd_ratio: Floats) -> Floats:
    """Of an estimate `distance` prior sds away, whose posterior sd is `sd_ratio` of the prior's."""
    far = max(_FAR, math.sqrt(2 * math.log(np.size(distance))) + 0.5)  # the farthest of many is far by chance
    return np.asarray(
        (distance > max(far, _VERY_FAR)) | ((distance > far) & (distance * sd_ratio > _NOTABLE_PULL))
    )


def _coefficient_conflict(draws: Draws, fixed: FixedEffects) -> tuple[str, float, float, str] | None:
    values, sd = draws.of(fixed, slice(None)), fixed.prior_sd()
    estimates = values.mean(axis=0)
    distance = np.abs(estimates - fixed.mean) / sd
    conflicts = _is_conflict(distance, values.std(axis=0) / sd)
    worst = int(np.argmax(distance * conflicts))
    found = f"it is estimated at {estimates[worst]:.3g}"
    return (fixed.names[worst], fixed.mean[worst], sd[worst], found) if conflicts.any() else None


def _level_conflict(draws: Draws, fixed: FixedEffects) -> tuple[str, float, float, str] | None:
    """A prior that holds the intercept back makes other terms carry the level, which hides the conflict."""
    model, centre, sd = draws.model, fixed.column_means, fixed.prior_sd_at_means()
    levels = draws.of(fixed, slice(None)) @ centre
    if model.likelihood.family.has_cuts:  # they carry the level
        return None
    if not levels.std() > 0.1 * sd:
        return None
    beside = model.predictors[model.predictor_of(fixed)].terms
    others = [term for term in beside if term is not fixed and draws.has_all(term)]
    some, rows = draws.rows_with([], 50), slice(None, None, 1 + fixed.n_rows // 5000)
    carried = [term.predictor(draws.of(term, some))(rows).mean(axis=1) for term in others]
    totals = levels[some] + sum(carried)
    level = totals.mean()
    if totals.std() > sd / 2 or not _is_conflict(abs(level - centre @ fixed.mean) / sd, levels.std() / sd):
        return None
    j = int(np.argmax(np.abs(centre) * fixed.prior_sd()))
    return fixed.names[j], fixed.mean[j], fixed.prior_sd()[j], f"they put the predictor near {level:.3g}"


def _hyperparameter_conflict(prior: Prior, values: Floats) -> str | None:
    built, ordered = prior.build(), np.sort(values)
    low, median, high = (float(ordered[int(share * len(values))]) for share in (0.16, 0.5, 0.84))
    if built.lower > 0 and median < 1.25 * built.lower < built.upper / 2:
        return f"it sits at the lower bound of {built.lower:.4g}"
    if _SMALL_TAIL < built.cdf(median) < 1 - _SMALL_TAIL or not built.lower < low <= high < built.upper:
        return None

    # A size's prior is on a relative sd, and on that scale it is flat where the extra noise vanishes.
    at_low, at_high = prior.log_density(np.array([low, high]), None if prior.power == -0.5 else 1)
    pull = abs(at_high - at_low) / 2
    return f"it is estimated at {median:.3g}" if pull > _NOTABLE_PULL else None
