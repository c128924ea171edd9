"""`ppmx`: a partition model for a Gaussian response or none, and a mixed model for counts."""
