"""Fields on a graph, which make neighbouring areas alike; fields/areal.hpp has their papers.

`unit` gives each row's area ID, and `graph` is anything that `Graph` takes.
"""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gibbous import _core, default_priors
from gibbous.checks import Floats, as_flag, as_floats
from gibbous.graphs import Graph, as_graph
from gibbous.labels import as_text, shown
from gibbous.priors import Prior, prior_beta, prior_uniform
from gibbous.saving.records import record
from gibbous.terms.base import Priors, choose_priors, sets_scale
from gibbous.terms.field import FieldTerm, Loading, Spelling
from gibbous.terms.fixed import as_design


@record(None, "graph codes weight_unit")
class ArealTerm(FieldTerm):
    """A term with one effect for each node of its graph, whether or not the node has rows."""

    role = "space"

    def __init__(self, unit: Any, graph: Any, name: str, priors: Priors, **defaults: Prior) -> None:
        self.graph = as_graph(graph).identified_by(unit, name)
        self.codes = self.graph.locate(unit, name)
        self.weight_unit = 1.0
        if not sets_scale(priors) and (self.graph.weights != 1).any():
            # The default prior is for weights near one. A user's own is for the weights as they stand.
            self.weight_unit = float(self.graph.weights.mean())
            self.graph = _reweighted(self.graph, 1 / self.weight_unit)
        sigma = default_priors.scale(self.graph.n_nodes)
        super().__init__(name, len(self.codes), choose_priors(name, priors, sigma=sigma, **defaults))

    @property
    def labels(self) -> pd.Index[Any]:
        assert self.graph.ids is not None
        return self.graph.ids

    def notes(self) -> list[str]:
        sizes = np.bincount(self.graph.component)
        islands = self.labels[self.graph.is_island].tolist()
        empty = self.labels[np.bincount(self.codes, minlength=self.graph.n_nodes) == 0].tolist()
        notes = [f"islands, each with an independent effect: {shown(islands, 20)}"] if islands else []
        if (sizes > 1).sum() > 1:
            notes.append(f"the graph has {(sizes > 1).sum()} connected components of two or more areas")
        if self.weight_unit != 1:
            notes.insert(0, f"sigma is for those weights divided by their mean, {self.weight_unit:.4g}")
        if empty:
            notes.append(f"areas without rows: {shown(empty)}")
        return [f"{self.name}: {note}" for note in _reweighted(self.graph, self.weight_unit).notes() + notes]

    def loading(self, *new: Any) -> Loading:
        return Loading.of(self.graph.locate(new[0], self.name) if new else self.codes)


def _reweighted(graph: Graph, factor: float) -> Graph:
    graph = copy.copy(graph)
    graph.weights = factor * graph.weights
    return graph


@record("icar")
class ICAR(ArealTerm):
    """The intrinsic field with precision (D - W) / sigma^2.

    It sums to zero in each connected component; an island's effect is N(0, sigma^2).
    """

    kind, spelling = "icar", Spelling(then=["graph"])

    def __init__(self, unit: Any, graph: Any, *, name: str = "icar", priors: Priors = None) -> None:
        super().__init__(unit, graph, name, priors)

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.icar(self.graph.built())


@record("bym2", "parts variances")
class BYM2(ArealTerm):
    """sigma (sqrt(rho) phi + sqrt(1 - rho) theta): theta is standard normal, and phi an ICAR field scaled to
    a typical variance of one in each component. With `parts`, a draw holds phi and theta in place of the
    field.
    """

    kind, spelling = "bym2", Spelling(then=["graph"])
    has_parts = True

    def __init__(
        self, unit: Any, graph: Any, *, parts: bool = False, name: str = "bym2", priors: Priors = None
    ) -> None:
        super().__init__(unit, graph, name, priors, rho=prior_beta(0.5, 0.5))
        self.parts = as_flag(parts, "parts")
        self.variances = _core.icar_variances(self.graph.built())

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.bym2(self.graph.built(), *priors, self.variances)

    def build(self, *, with_line: bool = True) -> _core.FieldTerm:
        if not self.parts:
            return super().build()
        sigma, rho = self._built_priors()
        return _core.bym2_parts(self.name, self.codes, self.graph.built(), sigma, rho, self.variances)

    @property
    def n_effects(self) -> int:
        return self.graph.n_nodes * (1 + self.parts)

    def effect_names(self) -> list[str]:
        stems = [f"{self.name}.phi", f"{self.name}.theta"] if self.parts else [self.name]
        return [f"{stem}[{label}]" for stem in stems for label in as_text(self.labels)]

    def values(self, draws: Floats) -> Floats:
        if (structured := self.stored_part(draws)) is None:
            return super().values(draws)
        return np.asarray(
            structured + draws[:, :1] * np.sqrt(1 - draws[:, 1:2]) * draws[:, 2 + self.n_levels :]
        )

    def stored_part(self, draws: Floats) -> Floats | None:
        sigma, rho, phi, _ = np.split(draws, [1, 2, 2 + self.n_levels], axis=1)
        return sigma * np.sqrt(rho) * phi if self.parts else None


@record("leroux")
class Leroux(ArealTerm):
    """The proper field with precision (rho (D - W) + (1 - rho) I) / sigma^2."""

    kind, spelling = "leroux", Spelling(then=["graph"])

    def __init__(self, unit: Any, graph: Any, *, name: str = "leroux", priors: Priors = None) -> None:
        super().__init__(unit, graph, name, priors, rho=prior_uniform(0, 1))

    def field(self, priors: Sequence[_core.Prior]) -> _core.Field:
        return _core.fields.leroux(self.graph.built(), *priors)


@record("rsr", "left right")
class RSR(ICAR):
    """Restricted spatial regression: an ICAR field projected off the areas' mean rows of `X`, or by the
    caller's `projection`, a matrix with a row and a column for each node of the graph."""

    kind, spelling = "rsr", Spelling(then=["graph"], design_option="X")

    def __init__(
        self,
        unit: Any,
        graph: Any,
        X: Any = None,
        projection: Any = None,
        *,
        name: str = "rsr",
        priors: Priors = None,
    ) -> None:
        super().__init__(unit, graph, name=name, priors=priors)
        if projection is not None:
            self.left, self.right = _factor_projection(projection, self.graph.n_nodes)
        elif X is not None:
            design = as_floats(as_design(X)[0], "X", ndim=2, length=self.n_rows)
            self.left = self.right = _core.unit_design_basis(self.codes, self.graph.n_nodes, design)
        else:
            raise ValueError(f"{name} needs the design X to project off, or a projection")

    def projection(self) -> tuple[Floats, Floats]:
        return self.left, self.right


def _factor_projection(projection: Any, size: int) -> tuple[Floats, Floats]:
    """A and B, with as few columns as can be, such that the projection is I - A B'."""
    matrix = as_floats(
        projection.toarray() if hasattr(projection, "toarray") else projection, "rsr_projection", ndim=2
    )
    if matrix.shape != (size, size):
        raise ValueError(f"rsr_projection must be {size} by {size}, as the graph is, but is {matrix.shape}")
    with np.errstate(all="ignore"):
        rank = int(np.nan_to_num(size - np.trace(matrix)).clip(0, size).round())
        probes = np.random.default_rng(0).standard_normal((size, rank + 8))
        projected = matrix.T @ probes
        if not np.abs(matrix.T @ projected - projected).max() < 1e-3:
            raise ValueError(
                "rsr_projection must be a projection, such as I - U U', but P @ P differs from P"
            )
    right = np.linalg.svd(probes - projected, full_matrices=False)[0][:, :rank]
    return right - matrix @ right, right
