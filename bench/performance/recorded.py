"""gibbous beside figures recorded on another machine, carried here by the acceptance folder's yardstick."""

import json
import statistics
import warnings
from argparse import Namespace

from .store import Results


def measure(results: Results, options: Namespace) -> None:
    import race

    peers, rates = json.loads(race.PEERS.read_text()), race.MIXED_MODELS | race.PARTITIONS
    for name in options.chosen(rates):
        if not results.wants("recorded", name):
            continue
        slowdown = race.yardstick() / peers["yardstick_seconds"]
        with warnings.catch_warnings(action="ignore"):
            rate = statistics.median(rates[name](seed) for seed in (1, 2, 3))
        carried = {peer: theirs / slowdown for peer, theirs in peers["ess_per_second"][name].items()}
        record = {"rate": rate, "carried": carried, "slowdown": slowdown}
        results.add("recorded", name, record | {"is_partition": name in race.PARTITIONS})
