"""What all charts share: the style, thinning of long series, and rendering."""

import base64
import io
import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from .markup import Html, tag
from .result import Array
from .wording import scientific

BLUE, ORANGE, GREEN, RED, PURPLE = "#2a6fb0", "#e08a1e", "#2e9160", "#c8443c", "#8460b0"
GREY, PALE, INK = "#8793a0", "#c4ccd4", "#1d2630"
COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, "#2aa5b5", "#9a6a48", "#d06aa8")
MOST_POINTS = 1000

STYLE: dict[str, Any] = {
    "font.size": 9.5, "text.color": INK, "axes.labelcolor": INK, "axes.edgecolor": GREY,
    "xtick.color": GREY, "ytick.color": GREY, "xtick.labelcolor": INK, "ytick.labelcolor": INK,
    "axes.spines.top": False, "axes.spines.right": False, "axes.axisbelow": True,
    "axes.grid": True, "grid.color": "#e8ecef", "legend.frameon": False, "lines.linewidth": 1.5,
    "axes.titlesize": 10, "axes.formatter.limits": (-3, 5), "svg.hashsalt": "diasolve",
    # A dollar sign in a file's name is no formula.
    "text.parse_math": False,
}


@dataclass
class Chart:
    title: str
    caption: str
    draw: Callable[[Axes], None]
    wide: bool = False
    height: float = 3.0  # inches


@contextmanager
def styled() -> Iterator[None]:
    # Warnings are about letters that the font lacks, and the overflows of a run that diverged.
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def as_html(chart: Chart) -> Html:
    """As an image, so that nothing in a chart can act on the page."""
    drawn = io.BytesIO()
    with styled():
        figure = Figure(figsize=(10.7 if chart.wide else 5.2, chart.height), layout="constrained")
        chart.draw(figure.subplots())
        figure.savefig(drawn, format="svg", metadata={"Date": None})
    source = "data:image/svg+xml;base64," + base64.b64encode(drawn.getvalue()).decode()
    return tag("figure", tag("figcaption", chart.title, tag("span", chart.caption)),
               tag("img", src=source, alt=chart.title), css="" if chart.wide else "half")


def as_png(charts: Sequence[Chart]) -> bytes:
    drawn = io.BytesIO()
    with styled():
        height = max(2.5, *(chart.height for chart in charts)) + 0.4
        figure = Figure(figsize=(12, height), layout="constrained")
        for panel, chart in zip(figure.subfigures(1, len(charts), squeeze=False)[0], charts):
            panel.suptitle(chart.title, fontweight="bold", fontsize=10.5)
            axes = panel.subplots()
            chart.draw(axes)
            # A panel is narrower than the chart is on a page.
            if axes.get_legend() and len(axes.get_legend_handles_labels()[1]) > 2:
                legend_above(axes, 2)
        figure.savefig(drawn, format="png", dpi=110)
    return drawn.getvalue()


def envelope(x: Array, y: Array) -> tuple[Array, Array]:
    """The lowest and highest point of each stretch, in order, so that no spike is lost."""
    # An axis cannot span the last values of a run that overflowed.
    y = np.where(np.abs(y) < 1e200, y, np.nan)
    if len(y) <= 2 * MOST_POINTS:
        return x, y
    width = math.ceil(len(y) / MOST_POINTS)
    stretches = np.pad(y, (0, -len(y) % width), mode="edge").reshape(-1, width)
    missing = np.isnan(stretches)
    starts = np.arange(len(stretches)) * width
    lowest = starts + np.where(missing, np.inf, stretches).argmin(axis=1)
    highest = starts + np.where(missing, -np.inf, stretches).argmax(axis=1)
    kept = np.unique(np.concatenate([[0, len(y) - 1], lowest, highest]).clip(max=len(y) - 1))
    return x[kept], y[kept]


def plot_series(axes: Axes, x: Array, y: Array, **style: Any) -> None:
    axes.plot(*envelope(x, y), marker="." if len(y) < 30 else "", **style)


def logarithmic(axes: Axes) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: scientific(value)))
    axes.yaxis.set_minor_formatter(NullFormatter())


def count_along(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}"))


def legend_above(axes: Axes, columns: int = 4) -> None:
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=columns, borderaxespad=0.1,
                handlelength=1.3, columnspacing=1.2)


def bars(axes: Axes, names: Sequence[str], values: Sequence[float], labels: Sequence[str],
         colours: Sequence[str] | str = BLUE) -> None:
    """From the top down, each labelled at its end in place of an axis."""
    places = range(len(names))
    axes.bar_label(axes.barh(places, values, color=colours, height=0.68), labels, padding=4)
    axes.set_yticks(places, names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.set_xlim(0, 1.22 * max(values, default=0) or 1)
    axes.set_xticks([])
    axes.tick_params(left=False)
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)


def stacked_bars(axes: Axes, names: Sequence[str], parts: Sequence[tuple[str, Array, str]]) -> None:
    """`parts` have a label, a value for each name, and a colour."""
    left = np.zeros(len(names))
    for label, values, colour in parts:
        axes.barh(range(len(names)), values, left=left, label=label, color=colour, height=0.68)
        left = left + values
    step = math.ceil(len(names) / 12)
    axes.set_yticks(range(0, len(names), step), names[::step])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.grid(False, axis="y")
    legend_above(axes)


def height_for(bar_count: int) -> float:
    return 0.15 + 0.26 * bar_count
