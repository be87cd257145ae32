import compileall
import importlib
import pkgutil
import sys

import benchmarks
from benchmarks.timing import ROOT


def cells(row):
    ours = f"{row.ours:.3g} {row.unit}"
    if row.baseline is None:
        return [row.job, ours, row.baseline_name, "", ""]
    ratio = row.baseline / row.ours if row.ours else float("inf")
    goal = "" if row.target is None else f"{row.target:.2g} ({'met' if ratio >= row.target else '**missed**'})"
    return [row.job, ours, f"{row.baseline_name}: {row.baseline:.3g}", f"{ratio:.2f}", goal]


if __name__ == "__main__":
    # As in an installed package.
    for folder in ("audit", "probes", "sims", "stats"):
        compileall.compile_dir(ROOT / folder, quiet=1)
    areas = sys.argv[1:] or [found.name for found in pkgutil.iter_modules(benchmarks.__path__) if found.name[0] != "_"]
    print("| Job | Ours | Baseline | Baseline / ours | Target |\n|---|---|---|---|---|")
    for area in areas:
        for row in getattr(importlib.import_module(f"benchmarks.{area}"), "measure", tuple)():
            print("|", " | ".join(cells(row)), "|", flush=True)
