# SPDX-License-Identifier: MIT
"""Cost against message size, as SVG, with both axes logarithmic."""
import math

import rows

WIDTH, HEIGHT = 760, 460
LEFT, RIGHT, TOP, BOTTOM = 80, 600, 50, 400
# Okabe and Ito's, which stay apart with any kind of colour blindness.
COLOURS = ("#d55e00", "#000000", "#009e73", "#cc79a7", "#e69f00", "#0072b2")


def scale(low, high, start, end):
    return lambda value: round(start + (end - start) * math.log(value / low, high / low), 1)


def text(x, y, words, anchor="middle", more=""):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{words}</text>'


def axes(to_x, to_y, decades):
    for size in rows.PLOT_SIZES:
        yield f'<path d="M{to_x(size)} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(to_x(size), BOTTOM + 20, rows.size_text(size))
    for cost in decades:
        yield f'<path d="M{LEFT} {to_y(cost)}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 8, to_y(cost) + 4, f"{cost / 1000:,g}", "end")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 46, "Message size")
    yield text(-(TOP + BOTTOM) / 2, 20, "Thousands of instructions", more='transform="rotate(-90)"')
    yield text(LEFT, 28, "Cost of one message in a stream (emulated; lower is better)", "start",
               'font-weight="bold"')


def draw(results):
    lines = []
    for runs, colour in zip(rows.PLOT_LINES, COLOURS, strict=True):
        points = [(run.size, results.median(run)) for run in runs if results.median(run)]
        if points:
            lines.append((runs[0], colour, points))
    powers = [math.log10(cost) for _, _, points in lines for _, cost in points]
    decades = [10 ** power for power in range(math.floor(min(powers)), math.ceil(max(powers)) + 1)]
    to_x = scale(rows.PLOT_SIZES[0], rows.PLOT_SIZES[-1], LEFT, RIGHT)
    to_y = scale(decades[0], decades[-1], BOTTOM, TOP)

    shapes = []
    for index, (run, colour, points) in enumerate(lines):
        pen = f'fill="none" stroke="{colour}" stroke-width="{3 if run.program == "kxs" else 1.5}"'
        if run.transport != "rdma":
            pen += ' stroke-dasharray="7 4"'
        places = [(to_x(size), to_y(cost)) for size, cost in points]
        key_y = TOP + 10 + 24 * index
        shapes += [f'<polyline points="{" ".join(f"{x},{y}" for x, y in places)}" {pen}/>',
                   *(f'<circle cx="{x}" cy="{y}" r="3" fill="{colour}"/>' for x, y in places),
                   f'<path d="M{RIGHT + 25} {key_y}h29" {pen}/>',
                   text(RIGHT + 62, key_y + 4, run.peer, "start")]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}" '
        'font-family="sans-serif" font-size="13">',
        "<!-- SPDX-License-Identifier: MIT -->",
        '<rect width="100%" height="100%" fill="white"/>',
        *axes(to_x, to_y, decades), *shapes, "</svg>\n"])
