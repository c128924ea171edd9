"""Saved fits: the file, its records, and the upgrade of older formats."""
