"""Takes the measurements that the results file lacks, and writes docs/performance.md from that file."""

import argparse
import importlib
import sys
from pathlib import Path

from .store import Results

# Each part is a module with measure(results, options).
PARTS = {
    "peers": "side_by_side",
    "recorded": "recorded",
    "growth": "growth",
    "hemlock": "hemlock",
    "threads": "threads",
    "cpp": "interface",
    "scripts": "scripts",
}
NEEDS = {"peers": ("data", "acceptance"), "recorded": ("acceptance",), "hemlock": ("data",)}


def absolute(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.performance", description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=list(PARTS), help="none: only the page")
    parser.add_argument("--data", type=absolute, help="the folder of data sets")
    parser.add_argument("--acceptance", type=absolute, help="the folder of cases.py, measures.py and race.py")
    parser.add_argument("--cases", nargs="+", help="only these cases")
    parser.add_argument("--samplers", nargs="+", help="only these, such as gibbous or nutpie:centred")
    parser.add_argument("--again", action="store_true", help="also repeat what has been measured")
    parser.add_argument("--results", type=absolute, default=Path(__file__).with_name("results.jsonl"))
    parser.add_argument("--no-page", action="store_true", help="leave the page as it is")
    parser.add_argument("--rscript", help="an Rscript that has salso")
    parser.add_argument("--library", type=absolute, help="libgibbous.a, if not the installed package's")
    options = parser.parse_args()
    for part in options.parts:
        for folder in NEEDS.get(part, ()):
            if getattr(options, folder) is None:
                parser.error(f"the part {part} needs --{folder}")
    if options.acceptance:
        sys.path.append(str(options.acceptance))
    options.chosen = lambda names: [name for name in names if name in (options.cases or names)]

    results = Results(options.results, options.again)
    for part in options.parts:
        importlib.import_module(f".{PARTS[part]}", __package__).measure(results, options)
    if not options.no_page:
        importlib.import_module(".page", __package__).write(results)


main()
