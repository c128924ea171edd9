"""Runs the comparisons with polyagamma and salso, which print the tables of their own pages."""

import subprocess
import sys
from argparse import Namespace

from .store import ROOT, Results


def measure(_results: Results, options: Namespace) -> None:
    commands = {"polyagamma": ["variates.py"], "salso": ["point_estimate.py", options.rscript]}
    for name in options.chosen(commands):
        if None in commands[name]:
            print(f"{name} is left out, since it needs --rscript")
        else:
            subprocess.run([sys.executable, *commands[name]], cwd=ROOT / "bench", check=True)
