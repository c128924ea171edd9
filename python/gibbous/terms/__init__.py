"""The terms that a mixed model adds up."""

from gibbous.terms.areal import BYM2, ICAR, RSR, Leroux
from gibbous.terms.base import Term
from gibbous.terms.by_column import Copies, Varying, by
from gibbous.terms.field import FieldTerm
from gibbous.terms.fixed import FixedEffects
from gibbous.terms.gp import GP, multiscale_gp
from gibbous.terms.partition import Partition
from gibbous.terms.product import Product
from gibbous.terms.random import RandomIntercept, RandomSlopes
from gibbous.terms.smooth import Smooth
from gibbous.terms.temporal import AR1, IID, RW1, RW2, Seasonal

__all__ = [
    "AR1",
    "BYM2",
    "GP",
    "ICAR",
    "IID",
    "RSR",
    "RW1",
    "RW2",
    "Copies",
    "FieldTerm",
    "FixedEffects",
    "Leroux",
    "Partition",
    "Product",
    "RandomIntercept",
    "RandomSlopes",
    "Seasonal",
    "Smooth",
    "Term",
    "Varying",
    "by",
    "multiscale_gp",
]
