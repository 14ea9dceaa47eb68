"""Charts of the log: convergence, and where the time went."""

import math

import numpy as np
from matplotlib.axes import Axes

from .drawing import (BLUE, GREEN, GREY, MOST_POINTS, ORANGE, PALE, PURPLE, RED, Chart,
                      count_along, height_for, legend_above, logarithmic, plot_series, stacked_bars)
from .markup import Html
from .result import Array, Event, Record, Result
from .wording import counted, duration, scale_for, scientific

MARKS = {Event.CORRECTION: ("correction", "corrections", ORANGE),
         Event.RESUME: ("resume", "resumes", GREEN),
         Event.FALLBACK: ("move to the host", "moves to the host", RED),
         Event.RESTART: ("restart", "restarts", PURPLE)}
MOST_MARKS = 150
MOST_LINES = 100


def residuals(result: Result) -> Array:
    """With gaps where a logarithmic axis has no place."""
    values = result.log["residual"]
    return np.where(values > 0, values, np.nan)


def mark_events(axes: Axes, result: Result, heights: Array) -> None:
    passes = result.passes
    for event, (singular, plural, colour) in MARKS.items():
        rows = np.flatnonzero(result.log["event"] == event)
        if rows.size == 0:
            continue
        label = counted(rows.size, singular, plural)
        # One mark stands for all that it would cover.
        rows = rows[np.unique(rows * MOST_MARKS // len(passes), return_index=True)[1]]
        if event == Event.CORRECTION or rows.size > 12:
            axes.plot(passes[rows], heights[rows], "o", color=colour, markersize=4, label=label)
        else:
            axes.vlines(passes[rows], 0, 1, transform=axes.get_xaxis_transform(), color=colour,
                        linewidth=1.2, label=label)


def rows_of_each_solve(result: Result) -> list[Array]:
    """A line for each right-hand side, unless they are too many to tell apart."""
    sides = result.log.get("right_hand_side", np.zeros(len(result.passes)))
    known = np.unique(sides[sides > 0])
    if not 1 < len(known) <= MOST_LINES:
        return [np.arange(len(sides))]
    return [rows for side in (0, *known) if (rows := np.flatnonzero(sides == side)).size]


def convergence_chart(result: Result) -> Chart:
    lines = rows_of_each_solve(result)

    def draw(axes: Axes) -> None:
        for number, rows in enumerate(lines):
            label = "residual" if len(lines) == 1 else counted(len(lines), "right-hand side")
            plot_series(axes, result.passes[rows], residuals(result)[rows], color=BLUE,
                        label="" if number else label)
        if (tolerance := result.facts.get("tolerance", 0)) > 0:
            axes.axhline(tolerance, color=GREY, linestyle="--", linewidth=1,
                         label=f"tolerance {scientific(tolerance)}")
        if 0 < result.facts.get("residual", 0) < 1e200:
            axes.plot(result.passes[-1:], [result.facts["residual"]], "D", markersize=5,
                      color=GREEN if result.facts["converged"] else RED, label="true, at the end")
        mark_events(axes, result, residuals(result))
        logarithmic(axes)
        count_along(axes, "iteration")
        axes.set_ylabel("|r| / |b|")
        legend_above(axes, 3 if axes.figure.bbox.width < 700 else 7)

    norm = ("The method's preconditioned norm, scaled to the true residual at each restart."
            if result.total("preconditioned_norm") else "As the method's recurrence gives it.")
    if (result.log["event"] == Event.CORRECTION).any():
        norm += " A correction recomputes it in double precision."
    return Chart("Residual", norm, draw, wide=True, height=3.3)


def phase_names(result: Result) -> tuple[str, str, str]:
    return "simulating" if result.simulated else "multiply", "halo", "the rest"


def phases(total: Array, multiply: Array, halo: Array) -> tuple[Array, Array, Array]:
    # Each figure may be from another rank, so the two can add up to more than the total.
    return multiply, halo, np.maximum(total - multiply - halo, 0)


def pace_chart(result: Result) -> Chart:
    count = len(result.passes)
    width = math.ceil(count / (MOST_POINTS // 5))
    starts = np.arange(0, count, width)
    means = [np.add.reduceat(result.log[column], starts) / np.diff(starts, append=count)
             for column in ("seconds", "multiply_seconds", "halo_seconds")]
    # The first pass sets much up, and would flatten all the others.
    top = min(1.05 * means[0].max(), 2.5 * float(np.percentile(means[0], 90)))

    def draw(axes: Axes) -> None:
        factor, unit = scale_for(top, "s")
        edges = np.append(result.passes[starts], result.passes[-1] + 1) - 0.5
        layers = [factor * np.append(phase, phase[-1]) for phase in phases(*means)]
        labels = [name if layer.any() else "" for name, layer in zip(phase_names(result), layers)]
        axes.stackplot(edges, layers, labels=labels, colors=[BLUE, ORANGE, PALE], step="post",
                       linewidth=0)
        axes.set_xlim(edges[0], edges[-1])
        axes.set_ylim(0, factor * top or 1)
        axes.set_ylabel(unit)
        count_along(axes, result.pass_name)
        legend_above(axes)

    caption = "The multiply includes the vector work that is fused with it."
    if width > 1:
        caption += f" Means of {width:,}."
    if means[0].max() > top:
        caption += f" Peaks up to {duration(means[0].max())} are cut off."
    return Chart(f"Wall time per {result.pass_name}", caption, draw, wide=True, height=2.6)


def passes_of(result: Result, rank: Record) -> int:
    """The last rows of the log that a rank's totals cover: a resume may have started them anew."""
    made = rank["multiplies"] + rank["host_multiplies"]
    return max(int(np.count_nonzero(np.cumsum(result.log["multiplies"][::-1]) <= made)), 1)


def ranks_chart(result: Result) -> Chart:
    ranks = result.devices
    count = np.array([passes_of(result, rank) for rank in ranks])
    total = np.array([result.log["seconds"][-rows:].sum() for rows in count])
    parts = phases(total, *(np.array([rank[name] for rank in ranks])
                            for name in ("multiply_seconds", "halo_seconds")))

    def draw(axes: Axes) -> None:
        factor, unit = scale_for(total[0] / count[0], "s")
        stacked_bars(axes, [f"{number} {rank['device']}" for number, rank in enumerate(ranks)],
                     list(zip(phase_names(result), (factor * part / count for part in parts),
                              (BLUE, ORANGE, PALE))))
        axes.set_xlabel(f"{unit} per {result.pass_name}")

    return Chart("By rank", "The rest is the preconditioner, other vector work, and waiting for "
                 "sums.", draw, wide=True, height=height_for(3 + min(len(ranks), 12)))


def job_phases(result: Result) -> dict[str, float]:
    """The log spans every leg of a resumed run; reading and planning are the last leg's."""
    seconds = result.facts.get("seconds", {})
    multiply, halo = result.total("multiply_seconds"), result.total("halo_seconds")
    return {"read": seconds.get("read", 0), "plan": seconds.get("plan", 0), "multiply": multiply,
            "halo": halo, "rest": max(result.total("seconds") - multiply - halo, 0)}


def job_chart(result: Result) -> Chart:
    spent = job_phases(result)

    def draw(axes: Axes) -> None:
        names = ("read", "plan and set up", *phase_names(result))
        stacked_bars(axes, [""], [
            (f"{name} {duration(seconds)}", np.array([seconds]), colour) for name, seconds, colour
            in zip(names, spent.values(), (GREEN, PURPLE, BLUE, ORANGE, PALE)) if seconds > 0])
        legend_above(axes, 5)
        axes.set_xlim(0, sum(spent.values()) or 1)
        axes.set_ylim(0.4, -0.4)
        axes.set_axis_off()

    return Chart("The whole job", "", draw, wide=True, height=0.7)


def convergence_blocks(result: Result) -> list[Chart | Html]:
    return [convergence_chart(result)] if result.command == "solve" and len(result.passes) else []


def time_blocks(result: Result) -> list[Chart | Html]:
    if len(result.passes) == 0:
        return []
    by_pass = [pace_chart(result)] if len(result.passes) > 1 else []
    by_rank = [ranks_chart(result)] if len(result.devices) > 1 else []
    return [job_chart(result), *by_pass, *by_rank]
