"""Measures gibbous beside its peers and at scale, and writes docs/performance.md."""
