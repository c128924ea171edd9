"""Exact Bayesian inference for counts and clusters."""
