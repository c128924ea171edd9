"""Mixed models: running them, and everything that is asked of a fit."""
