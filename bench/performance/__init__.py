"""The measurements of docs/performance.md, which bench/speed.py takes."""
