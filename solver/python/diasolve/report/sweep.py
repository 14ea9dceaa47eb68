"""The points of `diasolve sweep`. The last name that varies runs along the axis."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from .drawing import COLOURS, GREY, Chart, legend_above, logarithmic
from .markup import Content, Html, table
from .modelled import LIMITS, PARTS, split_chart
from .result import Record, Result, numbered
from .wording import duration, quantity, ratio, significant

MOST_BARS = 24


def varied(result: Result) -> list[str]:
    names = result.facts["varied"]
    return [names[key] for key in sorted(names, key=int)]


def points_of(result: Result) -> list[Record]:
    return numbered(result.facts["results"])


def modelled_points(result: Result) -> list[Record]:
    return [point for point in points_of(result) if "modelled" in point]


def label_of(point: Record, names: list[str]) -> str:
    return ", ".join(f"{name} {point['values'][name]}" for name in names)


def places_along(axes: Axes, values: list[str]) -> dict[str, float]:
    """Numbers lie on a scale of their own, and words at even steps."""
    try:
        places = [float(value) for value in values]
    except ValueError:
        places = list(map(float, range(len(values))))
    if min(places) > 0 and max(places) > 3 * min(places):
        axes.set_xscale("log")
    step = -(-len(values) // 10)
    axes.set_xticks(places[::step], values[::step])
    axes.set_xticks([], minor=True)
    return dict(zip(values, places))


def curve_chart(result: Result, title: str, unit: str, value: Callable[[Record], float]) -> Chart:
    *others, along = varied(result)
    points = modelled_points(result)
    curves: dict[str, list[Record]] = {}
    for point in points:
        curves.setdefault(label_of(point, others), []).append(point)

    def draw(axes: Axes) -> None:
        places = places_along(axes, list(dict.fromkeys(each["values"][along] for each in points)))
        for number, (label, curve) in enumerate(curves.items()):
            x, y = np.array(sorted((places[each["values"][along]], value(each))
                                   for each in curve)).T
            axes.plot(x, y, "o-", color=COLOURS[number % len(COLOURS)], label=label)
            if along == "ranks" and unit == "seconds" and curve[0]["rows"] == curve[-1]["rows"]:
                axes.plot(x, y[0] * x[0] / x, ":", color=GREY)
        values = [value(point) for point in points]
        if min(values) > 0 and max(values) > 10 * min(values):
            logarithmic(axes)
            axes.set_ylim(min(values) / 3, max(values) * 2)
        else:
            axes.set_ylim(0, 1.1 * max(values) or 1)
        axes.set(xlabel=along, ylabel=unit)
        if others:
            legend_above(axes, 2)

    caption = "A dotted line is perfect scaling." if along == "ranks" and unit == "seconds" else ""
    return Chart(title, caption, draw, height=3.2 + 0.1 * min(len(curves), 20))


def sweep_charts(result: Result) -> list[Chart]:
    points = modelled_points(result)
    shares = {" ".join(point["values"][name] for name in varied(result)): {
        part: 100 * ratio(seconds, point["modelled"]["seconds"]["total"])
        for part, seconds in point["modelled"]["seconds"].items()}
        for point in points[::-(-len(points) // MOST_BARS)]}
    return [*(curve_chart(result, title, unit, total_of(unit))
              for title, unit in (("Modelled time", "seconds"), ("Modelled energy", "joules"))),
            split_chart("Where the time goes", "", shares, "%")]


def total_of(unit: str) -> Callable[[Record], float]:
    return lambda point: float(point["modelled"][unit]["total"])


def sweep_table(result: Result) -> Html:
    names = varied(result)

    def cells(point: Record) -> list[Content]:
        values = [point["values"][name] for name in names]
        if "modelled" not in point:
            return [*values, "refused: " + point["remark"]]
        account = point["modelled"]
        remark = f" ({point['remark']})" if "remark" in point else ""
        return [*values, LIMITS[account["limit"]] + remark, f"{point['iterations']:,}",
                significant(point["speedup"]) if "speedup" in point else "–",
                *(duration(account["seconds"][part]) for part in ("total", *PARTS)),
                quantity(account["joules"]["total"], "J")]

    return table([*names, "limited by", "iterations", "speed-up", "time", *PARTS, "energy"],
                 map(cells, points_of(result)), words=len(names) + 1)


def sweep_blocks(result: Result) -> list[Chart | Html]:
    return [*sweep_charts(result), sweep_table(result)] if result.command == "sweep" else []
