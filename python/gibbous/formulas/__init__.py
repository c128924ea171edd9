"""From a formula and a data frame to the terms of a mixed model."""
