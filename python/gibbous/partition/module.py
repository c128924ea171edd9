"""A module gives each cluster S a similarity g(S), which multiplies the probability of the partition."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gibbous.partition.data import Data, Labels, as_codes, as_index

Members: TypeAlias = Mapping[int, Iterable[int]]


class Module(ABC):
    """Subclass this and override the two `compute_similarity` methods. All values are logarithms.

    The samplers unassign an item before they score it. To keep running statistics, call `follow(data)` and
    override `on_move` and `on_cluster_removed`. A module that scores pairs of clusters sets `couples_clusters
    = True`: each cluster's log g then holds half of each of its pairs, and a gain is the change in the sum
    over clusters.
    """

    #: True if the module also scores pairs of clusters. Each cluster's log g then holds half of each of its
    #: pairs, and an item's gain is the change in the sum of log g over all clusters.
    couples_clusters = False
    old_allocations_provider: ArrayLike | None = None
    old_cluster_members_provider: Members | None = None
    _allocations_are_later = False
    _followed: Data | None = None

    def __init__(
        self,
        old_allocations_provider: ArrayLike | None = None,
        old_cluster_members_provider: Members | None = None,
    ) -> None:
        self.set_old_allocations_provider(old_allocations_provider)
        self.set_old_cluster_members_provider(old_cluster_members_provider)

    @abstractmethod
    def compute_similarity_cls(self, cls_idx: int, old_allo: bool = False) -> float:
        """log g of a cluster: of the Data, or with `old_allo` of the state that a provider holds."""

    @abstractmethod
    def compute_similarity_obs(self, obs_idx: int, cls_idx: int | None = None) -> Any:
        """log g(S with the item) - log g(S without it).

        A `cls_idx` of -1 or K is a new cluster. Without one, the result is an array over the K clusters.
        """

    def set_old_allocations_provider(self, provider: ArrayLike | None) -> None:
        """Labels of an earlier state. They are read at each use; of two providers, the later counts."""
        if provider is not None:
            as_codes(provider, "the old allocations")
        self.old_allocations_provider, self._allocations_are_later = provider, True

    def set_old_cluster_members_provider(self, provider: Members | None) -> None:
        """An earlier state as {label: members}."""
        if not isinstance(provider, Mapping | None):
            raise TypeError(f"the old cluster members must be a dict {{label: members}}, not {provider!r}")
        self.old_cluster_members_provider, self._allocations_are_later = provider, False

    def old_members(self, cls_idx: int, n_items: int | None = None) -> Labels:
        """The members of a cluster of the old state, for a subclass's `old_allo`."""
        cluster = as_index(cls_idx, "cluster")
        allocations, members = self.old_allocations_provider, self.old_cluster_members_provider
        if allocations is not None and (members is None or self._allocations_are_later):
            labels = as_codes(allocations, "the old allocations", length=n_items)
            if 0 <= cluster <= labels.max(initial=-1):
                return np.flatnonzero(labels == cluster).astype(np.int32)
        elif members is None:
            raise ValueError(
                "old_allo needs a provider: call set_old_allocations_provider or "
                "set_old_cluster_members_provider"
            )
        elif cluster in members:
            return np.array([as_index(item, "observation") for item in members[cluster]], np.int32)
        raise IndexError(f"there is no old cluster {cluster}")

    def clone(self, data: Data) -> Module | None:
        """The same module on another Data. Without one, the chains run in turn on the caller's Data."""
        return None

    def follow(self, data: Data) -> None:
        """Has `data` call the two hooks below after each move."""
        self._followed = data
        data._add_follower(self)

    def on_move(self, item: int, source: int, target: int) -> None:  # noqa: B027
        """Either label may be -1, and `target` may be new. The Data may already be relabelled."""

    def on_cluster_removed(self, label: int, last: int) -> None:  # noqa: B027
        """Follows a move that emptied `label`: cluster `last` now has that label, if the two differ."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._followed is not None:
            self.follow(self._followed)
