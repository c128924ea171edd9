"""Plots. They need matplotlib: pip install gibbous[plot]."""
