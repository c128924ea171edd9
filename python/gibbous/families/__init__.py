"""The distributions of a response. Each is a small class here, and its mathematics is in the compiled core.

base                                       what a family must say about itself
counts, categories, measurements, visits   the families
likelihood                                 a family with its link, priors, zero part and so on
observations, responses                    what was seen in each row, and its checks
quantities                                 what can be predicted
"""

from gibbous.families import categories, counts, measurements, visits  # noqa: F401  (they fill FAMILIES)
from gibbous.families.base import FAMILIES, Family, Part, Scale, family_named
from gibbous.families.likelihood import Likelihood
from gibbous.families.observations import Observations
from gibbous.families.responses import observe

__all__ = ["FAMILIES", "Family", "Likelihood", "Observations", "Part", "Scale", "family_named", "observe"]
