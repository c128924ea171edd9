"""The terms that a mixed model adds up."""

from gibbous.terms.base import Term

__all__ = ["Term"]
