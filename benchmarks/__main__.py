"""`make bench` runs every benchmark; `make bench ONLY="playouts scaling"` runs some."""

import sys

from . import cfr, holdem, search, tournament, upset_downset

BENCHMARKS = {
    benchmark.__name__: benchmark
    for module in (tournament, holdem, cfr, search, upset_downset)
    for benchmark in module.BENCHMARKS
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"No benchmark {', '.join(unknown)}. Choose from: {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    BENCHMARKS[name]()
