"""What short commands spend on starting, beside an earlier checkout of Loquela if one is given.

python -m benchmarks.startup [--before FOLDER] [--method KEY] [--people N] [--rounds N]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import CORPORA, ROOT, markdown, read_table, timed, write_table


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(checkout: Path, home: Path, table: Path, method: str, rounds: int) -> dict[str, tuple[float, float]]:
    """Each command's least wall and CPU seconds."""
    command = (sys.executable, checkout / "manage.py")
    analyze = ("analyze", "worry", "--method", method, "--case", "high", "--control", "low")
    environment = {"LOQUELA_HOME": str(home), "PYTHONPATH": str(checkout)}
    if not home.exists():
        timed(*command, "ingest", "worry", table, "--language", "en", "--consent", "analysis", **environment)
        timed(*command, *analyze, "--set", "repeats=1", **environment)
    helps = []
    for _ in range(rounds):  # too short for `timed`, which samples
        began, spent = time.perf_counter(), children_cpu()
        subprocess.run([*command, "--help"], env=os.environ | environment, capture_output=True, check=True)
        helps.append((time.perf_counter() - began, children_cpu() - spent))
    analyses = [(run.wall, run.cpu) for run in (timed(*command, *analyze, **environment) for _ in range(rounds))]
    timings = {"`loquela --help`": helps, f"`analyze --method {method}`, cached": analyses}
    return {name: (min(wall for wall, _ in runs), min(cpu for _, cpu in runs)) for name, runs in timings.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path, help="a checkout of an earlier version")
    parser.add_argument("--method", default="tfidf")
    parser.add_argument("--people", type=int, default=361)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder in which the installations stay for the next time")
    chosen = parser.parse_args()
    rows = read_table(CORPORA / "worry" / "samples.csv")
    # The middle group counts as controls, but only where the other two have too few people.
    ends = [row for row in rows if row["group"] != "middle"]
    if chosen.people <= len({row["participant"] for row in ends}):
        rows = ends
    rows = [row | {"group": row["group"].replace("middle", "low")} for row in rows]
    people = set(sorted({row["participant"] for row in rows})[: chosen.people])
    checkouts = {"now": ROOT, "before": chosen.before} if chosen.before else {"now": ROOT}
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen.keep or Path(scratch)
        table = write_table(Path(scratch) / "table.csv", [row for row in rows if row["participant"] in people])
        for version, checkout in checkouts.items():
            for name, (wall, cpu) in measure(checkout, folder / version, table, chosen.method, chosen.rounds).items():
                lines.append([name, version, f"{wall:.2f} s", f"{cpu:.2f} s"])
    print(f"{len(people)} people\n\n{markdown(['Command', 'Version', 'Wall', 'CPU'], sorted(lines))}")


if __name__ == "__main__":
    main()
