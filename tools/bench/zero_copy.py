# SPDX-License-Identifier: MIT
"""The runs and the tables of zero copy."""
import rows
import symbols
import tables
from tables import figure, table, verdict

TARGETS = rows.COPIED + rows.ZERO_COPY + rows.OWN_COST
# The providers copy with memcpy(), so only kxs calls these.
USER_COPIES = ("rep_movs_alternative", "_copy_from_user", "_copy_to_user")


def sampled_runs(targets):
    return [rows.sampled(run) for target in targets if target in rows.OWN_COST
            for run in (target.run, target.beside)]


def copied(results, targets):
    lines = []
    for target in targets:
        each = results.median(target.run, target.key)
        limit = f"{target.limit:.0%}"
        if each is None:
            lines.append([target.title, "-", "-", limit, "**failed**"])
        else:
            share = each / target.run.size
            lines.append([target.title, f"{each:,.0f}", f"{share:.2%}", limit,
                          verdict(share, target.limit)])
    head = ["Work", "Bytes copied of each", "Share", "At most", "Target"]
    return table(head, lines, "<>>><")


def own_cost(results, run, also):
    """Instructions for each MiB in kxs.ko, libkxs and the symbols @also; and their samples."""
    sampled = rows.sampled(run)
    window = results.figures[sampled.name][-1]["cost_window"]
    samples = list(symbols.samples(results.folder, sampled, window))
    own = sum(module == "kxs" or module.startswith("libkxs") or symbol in also
              for module, symbol in samples)
    # Sampling raises the total, so that is taken from the run without it.
    return own / len(samples) * results.median(run) * rows.MIB / run.size, own


def own_costs(results, targets):
    lines = []
    for target in targets:
        runs = (target.run, target.beside)
        limit = f"{target.limit:.2f}"
        if not all(results.values(run) and results.values(rows.sampled(run)) for run in runs):
            lines.append([target.title, *5 * ["-"], limit, "**failed**"])
            continue
        for title, also in (("kxs.ko and libkxs", ()), ("with the kernel's copies", USER_COPIES)):
            (ours, few), (theirs, many) = (own_cost(results, run, also) for run in runs)
            lines.append([target.title, title, figure(ours), figure(theirs), f"{few:,}, {many:,}",
                          figure(ours, theirs), limit, verdict(ours / theirs, target.limit)])
    head = ["Each MiB of", "In", "Zero copy", "Copying", "Samples", "Ratio", "At most", "Target"]
    return table(head, lines, "<<>>>>><")


def draw(results, targets):
    kinds = ((copied, rows.COPIED), (tables.speed, rows.ZERO_COPY), (own_costs, rows.OWN_COST))
    return "\n".join(draw_kind(results, chosen) for draw_kind, kind in kinds
                     if (chosen := [target for target in targets if target in kind]))
