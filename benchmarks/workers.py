"""One worker process beside two, on the worry corpus. Each job is timed from being queued to its end."""

from benchmarks.harness import CORPORA, installation, markdown, read_table, write_table
from benchmarks.served import running

LAST_JOB = """SELECT (julianday(finished) - julianday(created)) * 86400 FROM jobs_job
WHERE parent_id IS NULL ORDER BY id DESC LIMIT 1"""


def seconds(processes: str) -> dict[str, float]:
    rows = [row for row in read_table(CORPORA / "worry" / "samples.csv") if row["group"] != "middle"]
    with installation() as loquela, running(loquela.home, "worker", LOQUELA_WORKERS=processes) as watch:
        table = write_table(loquela.folder / "table.csv", rows)
        analyze = ("analyze", "worry", "--method", "pos", "--case", "high", "--control", "low")
        steps = {
            "importing and redacting": ("ingest", "worry", table, "--language", "en", "--consent", "analysis"),
            "annotating": ("measure", "worry", "pos"),
            "a short run: `pos`, 25 folds": analyze,
            "a longer run: the same with all six classifiers": (*analyze, "--set", "classifiers=all"),
        }
        watch.until("SELECT 1 FROM jobs_workerpresence")
        found = {}
        for step, command in steps.items():
            loquela(*command)
            found[step] = watch.ask(LAST_JOB)[0][0]
        return found


if __name__ == "__main__":
    one, two = seconds("1"), seconds("2")
    rows = ([step, f"{one[step]:.1f} s", f"{two[step]:.1f} s", f"{one[step] / two[step]:.2f}×"] for step in one)
    print(markdown(["Job", "One process", "Two", "Ratio"], rows))
