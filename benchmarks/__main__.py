"""Run benchmarks one after the other, each with the arguments behind the documented figures.

Without a name it runs the main ones, and `all` adds the others.
"""

import argparse
import subprocess
import sys
import time

from benchmarks.harness import ROOT

MAIN = ("annotation", "narrative", "workers", "product", "pages", "coverage", "combined", "follow_up")
OTHERS = {
    "drop_ins": [""],
    "importing": [""],
    "redaction": ["--presidio .venv/presidio"],
    "discourse": ["selection", "markers", "permutations", "cinderella", "worry"],
    "word_graph": [""],
    "large_cohort": ["--scale 0.1", "--scale 1", "--installation --scale 0.1", "--installation"],
    "gender_comparison": [""],
    "personal": ["worry repeats=2", "risk-timelines early=writings repeats=2"],
    "early": ["speed linearity scale"],
    "resending": [""],
    "startup": ["", "--method combined --people 1697 --rounds 1"],
    "transcription": ["speed interviews speakers languages silence", "speed languages --model small"],
    "speech_accuracy": [""],
    "measures": ["clan", "speed", "fluency", "norms"],
    "speech": ["--files 40"],
}
CALLS = {name: [""] for name in MAIN} | OTHERS


def main(names: list[str]) -> None:
    failed = []
    for name in names:
        for arguments in CALLS[name]:
            print(f"\n## {name} {arguments}\n", flush=True)
            began = time.monotonic()
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments.split()], cwd=ROOT).returncode:
                failed.append(name)
            print(f"\n({(time.monotonic() - began) / 60:.1f} minutes)", flush=True)
    if failed:
        raise SystemExit(f"These failed: {', '.join(failed)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"all, or some of: {', '.join(CALLS)}")
    asked = parser.parse_args().names
    if unknown := set(asked) - {"all", *CALLS}:
        parser.error(f"there is no benchmark {min(unknown)}")
    main(list(CALLS) if "all" in asked else asked or list(MAIN))
