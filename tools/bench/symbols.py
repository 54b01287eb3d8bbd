# SPDX-License-Identifier: MIT
"""Turns perf's samples into instructions a message, by module and by symbol."""
import bisect
import collections
import subprocess
from pathlib import Path

from tables import figure, table

IDLE = ("pv_native_safe_halt", "native_safe_halt", "default_idle")


def kernel_symbols(path):
    """Sorted (address, module, name). The host's perf cannot find the guest's modules."""
    symbols = []
    for line in path.read_text().splitlines():
        address, kind, name, *module = line.split()
        if kind in "tTwW":
            symbols.append((int(address, 16), module[0].strip("[]") if module else "kernel", name))
    return sorted(symbols)


def samples(folder, run, window):
    """Yields (module, symbol) for each sample at which the CPU was busy."""
    kernel = kernel_symbols(folder / f"kallsyms-{run.provider}")
    command = ["perf", "script", "--force", "--hide-call-graph", "--fields", "ip,sym,dso",
               "--input", folder / f"{run.name}.perf", *(["--time", window] if window else [])]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    for line in output.splitlines():
        address, rest = line.split(maxsplit=1)
        if int(address, 16) >= kernel[0][0]:
            _, module, symbol = kernel[bisect.bisect(kernel, (int(address, 16) + 1,)) - 1]
        else:
            symbol, _, module = rest.rpartition(" (")
            module = Path(module.rstrip(")")).name
        if symbol not in IDLE:
            yield module, symbol


def report(results, run, key):
    """Returns the table by module and the table by symbol."""
    window = results.figures[run.name][0].get(f"{key}_window")
    symbols = collections.Counter(samples(results.folder, run, window))
    modules = collections.Counter(module for module, _ in symbols.elements())
    total = sum(symbols.values())

    def cells(count):
        share = count / total
        return [f"{share:.1%}", figure(share * results.median(run, key), 1)]

    head = ["Share", "Instructions", "In"]
    return (table(head, [[*cells(count), name] for name, count in modules.most_common()], ">><"),
            table([*head, "Symbol"], [[*cells(count), module, name[:70]]
                                      for (module, name), count in symbols.most_common()], ">><<"))
