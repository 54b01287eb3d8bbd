# SPDX-License-Identifier: MIT
"""Runs measurements in a guest, and reads back their figures."""
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

TOP = Path(__file__).resolve().parents[2]
OUT = TOP / "build/bench"


class Results:
    """The logs that guest-measure has left in a folder."""

    def __init__(self, folder):
        self.folder = folder
        self.kernel = (folder / "kernel").read_text().strip()
        self.figures: dict[str, list[dict[str, str]]] = {}
        self.failed = {}
        for line in (folder / "plan").read_text().splitlines():
            label = line.split()[0]
            log = folder / f"{label}.log"
            text = log.read_text(errors="replace") if log.exists() else ""
            figures = dict(re.findall(r"^(\w+)=(\S+)$", text, re.MULTILINE))
            name = label.rpartition(".")[0]
            if "done" in figures:
                self.figures.setdefault(name, []).append(figures)
            else:
                self.failed[name] = log

    def values(self, run, key="cost"):
        if run.name in self.failed:
            return []
        return [float(figures[key]) for figures in self.figures.get(run.name, []) if key in figures]

    def median(self, run, key="cost"):
        values = self.values(run, key)
        return statistics.median(values) if values else None

    def spread(self, run, key="cost"):
        """From the least to the most, as a share of the median."""
        values = self.values(run, key)
        return (max(values) - min(values)) / self.median(run, key) if len(values) > 1 else None


def measure(folder, runs, machine=("--icount",), environment=None):
    """Makes @runs in their order, in a guest for each provider. One listed again is made again."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    with open(folder / "plan", "w") as plan:
        for index, run in enumerate(runs):
            print(f"{run.name}.{runs[:index + 1].count(run)}", run.program, run.transport,
                  run.work, run.size, run.count, run.options, file=plan)
    command = [TOP / "selftests/vm/run", *machine, "--out", folder,
               "--timeout", str(600 + 180 * len(runs))]
    for name, value in (environment or {}).items():
        command += ["--env", f"{name}={value}"]
    for provider in sorted({run.provider for run in runs}):
        if subprocess.run([*command, "--provider", provider, "--", "tools/bench/guest-measure"],
                          check=False).returncode:
            sys.exit(f"bench: the guest failed; its logs are in {folder}")
    return Results(folder)
