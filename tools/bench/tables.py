# SPDX-License-Identifier: MIT
"""Results as Markdown tables, padded so that they read well on a terminal too."""
import math

import rows
from guest import Results


def table(head, lines, align):
    """@align has a "<" or a ">" for each column."""
    widths = [max(map(len, column)) for column in zip(head, *lines, strict=True)]
    rule = ["-" * (width - 1) + (":" if side == ">" else "-")
            for width, side in zip(widths, align, strict=True)]
    return "".join("| " + " | ".join(f"{cell:{side}{width}}"
                                     for cell, side, width in zip(line, align, widths, strict=True))
                   + " |\n" for line in (head, rule, *lines))


def figure(value, unit=1000):
    """Three significant digits, or all that stand before the point."""
    if value is None:
        return "-"
    value /= unit
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}"


def percent(share):
    return "-" if share is None else f"{share:.0%}"


def verdict(value, limit):
    if limit == math.inf:
        return "reported"
    return "met" if value <= limit else "**missed**"


def comparison(results, target):
    """The cells from kxs's figure to the verdict."""
    runs = (target.run, target.beside)
    ours, theirs = (results.median(run, target.key) for run in runs)
    spreads = [spread for run in runs if (spread := results.spread(run, target.key)) is not None]
    unit = rows.MIB if target.key == "peak_memory" else 1000
    if ours is None or theirs is None:
        ratio = "-"
        outcome = "**failed**" if any(run.name in results.failed for run in runs) else "not run"
    else:
        ratio, outcome = figure(ours, theirs), verdict(ours / theirs, target.limit)
    return [figure(ours, unit), figure(theirs, unit), percent(max(spreads, default=None)), ratio,
            "-" if target.limit == math.inf else f"{target.limit:.2f}", outcome]


def speed(results, targets):
    lines = [[target.title, target.beside.peer, *comparison(results, target)] for target in targets]
    return table(["Work", "Beside", "kxs", "Peer", "Spread", "Ratio", "At most", "Target"], lines,
                 "<<>>>>><")


def growth(results, targets):
    lines = [[target.title, *comparison(results, target)] for target in targets]
    return table(["Work", "Large", "Small", "Spread", "Ratio", "At most", "Target"],
                 lines, "<>>>>><")


def peer_memory(results):
    lines = []
    for peers in rows.PEER_COUNTS:
        run = rows.with_idle_peers("roundtrip", peers)
        own, other = (results.median(run, key) for key in ("own_memory", "other_memory"))
        if own is None:
            continue
        elapsed = results.median(run, "connect") + results.median(run, "connect_idle")
        lines.append([f"{peers:,}", figure(elapsed * peers, 1e6), figure(other, rows.KIB),
                      figure(own, rows.KIB), str(rows.PEER_MEMORY_LIMIT // rows.KIB),
                      verdict(own, rows.PEER_MEMORY_LIMIT)])
    head = ["Idle peers", "Guest ms to connect all", "Provider, KiB each", "kxs, KiB each",
            "At most", "Target"]
    return table(head, lines, ">>>>><") if lines else ""


def data_path(results: Results) -> str:
    lines = []
    for title, run in rows.DATA_PATH.items():
        copied = results.median(run, "copied_bytes")
        if copied is None:
            continue
        copies = copied / run.size / (2 if run.work == "roundtrip" else 1)
        judged = [f"{rows.COPIES_LIMIT}", verdict(copies, rows.COPIES_LIMIT)]
        lines.append([title, f"{copies:.2f}",
                      *(f"{results.median(run, key):.3f}" for key in ("doorbells", "dma_mappings")),
                      *(judged if run.size >= 64 * rows.KIB else ["", ""])])
    head = ["Work", "Copies of each byte", "Doorbells", "DMA mappings", "At most", "Target"]
    return table(head, lines, "<>>>><") if lines else ""


def polling(results):
    lines = [[run.options.split()[1], figure(results.median(run, "p50"), 1),
              figure(results.median(run, "p99"), 1), percent(results.spread(run, "p50"))]
             for run in rows.POLLING]
    head = ["`KXS_BUSY_POLL_US`", "Median, µs", "99th percentile, µs", "Spread of the median"]
    return table(head, lines, ">>>>")


def holds(results):
    lines = []
    for title, runs in rows.HOLDS.items():
        longest = [max(results.values(run, "hold"), default=None) for run in runs]
        measured = [hold for hold in longest if hold is not None]
        if any(run.name in results.failed for run in runs):
            outcome = "**failed**"
        elif measured:
            outcome = verdict(max(measured), rows.HOLD_LIMIT)
        else:
            continue
        lines.append([title, *map(figure, longest), figure(rows.HOLD_LIMIT), outcome])
    head = ["Longest hold while", *rows.HOLD_TRANSPORTS, "At most", "Target"]
    return table(head, lines, "<>>><") if lines else ""


def without_targets(text: str) -> str:
    """Drops the last two columns of each table: the limit and the verdict."""
    return "".join(line.rsplit("|", 3)[0] + "|\n" if line.startswith("|") else line
                   for line in text.splitlines(keepends=True))


def side_by_side(results: Results, targets: list[rows.Target]) -> str:
    """A line for each kind of work and a column for each peer, with every figure once."""
    peers = {"verbs": "raw verbs", "rsockets": "rsockets", "ucx": "UCX", "libzmq": "libzmq"}
    titles = {target.run: target.title for target in targets}
    lines = []
    for run, title in titles.items():
        beside = {target.beside.program: target.beside for target in targets if target.run == run
                  and (target.beside.transport == run.transport or
                       target.beside._replace(program="kxs") not in titles)}
        lines.append([title, figure(results.median(run, "cost")),
                      percent(results.spread(run, "cost")),
                      *(figure(results.median(beside[peer], "cost")) if peer in beside else ""
                        for peer in peers)])
    return table(["Work", "kxs", "Spread", *peers.values()], lines, "<>>>>>>")
