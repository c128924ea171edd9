"""Measures speed, and rewrites the figures of docs/performance.md and of the README.

pip install . -r bench/requirements.txt
micromamba create -n peers -c conda-forge r-glmmtmb r-lme4    # and put its Rscript on the PATH
python bench/speed.py                       # everything
python bench/speed.py --samplers gibbous    # without the peers, whose recorded figures then stay
"""

import argparse
import os
import time
from importlib import import_module

from performance import store

#: The modules that measure. They are imported late, so that a measurement's process holds only its own.
PARTS = ("approximations", "nuts", "ordinary", "growth", "threads", "overheads", "stopping")
#: Each measurement's process inherits this.
ONE_THREAD = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "NUMBA_NUM_THREADS": "1",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false",
    "NPROC": "1",  # the size of XLA's thread pools
}


def is_chosen(job: store.Job, options: argparse.Namespace) -> bool:
    names = {job.sampler, job.sampler.partition(":")[0]}
    return (
        job.part in options.parts
        and job.case in (options.cases or [job.case])
        and not names.isdisjoint(options.samplers or names)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--cases", nargs="+", help="such as insteval")
    parser.add_argument("--samplers", nargs="+", help="such as gibbous, glmmTMB, nutpie or nutpie:centred")
    parser.add_argument("--resume", action="store_true", help="measure only what has no record")
    options, results = parser.parse_args(), store.Results()
    every = [job for part in PARTS for job in import_module(f"performance.{part}").JOBS]
    if not (jobs := [job for job in every if is_chosen(job, options)]):
        parser.error("no measurement has those names")
    os.environ.update(ONE_THREAD)
    for job in jobs:
        if not (options.resume and job in results.records):
            start = time.perf_counter()
            results.add(job, store.run(job))
            print(*job, f"took {time.perf_counter() - start:.0f} s", flush=True)
    if missing := set(every) - set(results.records):
        print(f"The pages stay as they are, since {len(missing)} measurements have no record.")
    else:
        import_module("performance.page").write(results)


if __name__ == "__main__":
    main()
