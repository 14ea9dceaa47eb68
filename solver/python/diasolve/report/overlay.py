"""Several results on shared axes. Each keeps one number and one colour throughout."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from .comparison import rows_of
from .drawing import (BLUE, COLOURS, GREEN, ORANGE, PALE, PURPLE, Chart, bars, count_along,
                      height_for, legend_above, logarithmic, plot_series, stacked_bars)
from .markup import Html, table, tag
from .modelled import account_of, split_chart
from .progress import job_phases, residuals
from .result import Array, Result
from .verdict import Verdict, judge, method_of, places
from .wording import counted, duration, quantity, scale_for, significant

LONGEST_LABEL = 24


@dataclass
class Entry:
    number: int
    result: Result

    @property
    def colour(self) -> str:
        return COLOURS[(self.number - 1) % len(COLOURS)]

    @property
    def label(self) -> str:
        name = self.result.name
        short = name if len(name) <= LONGEST_LABEL else "…" + name[-LONGEST_LABEL:]
        return f"{self.number}: {short}"


def entries_of(results: list[Result]) -> list[Entry]:
    return [Entry(number, result) for number, result in enumerate(results, 1)]


def judge_together(entries: list[Entry]) -> Verdict:
    failed = [entry for entry in entries if judge(entry.result).tone == "bad"]
    verdict = Verdict(counted(len(entries), "result") +
                      (f", of which {len(failed)} failed" if failed else ""))
    verdict.limits = [f"{entry.result.name}: {judge(entry.result).limits[0]}" for entry in failed]
    # Only measured runs of one task can be ranked.
    timed = [entry.result for entry in entries
             if judge(entry.result).tone == "good" and not entry.result.simulated]
    tasks = {tuple(result.facts.get(key) for key in ("command", "matrix", "tolerance", "time"))
             for result in timed}
    timed.sort(key=solving_seconds)
    if len(timed) > 1 and len(tasks) == 1 and solving_seconds(timed[0]) > 0:
        gain = significant(solving_seconds(timed[1]) / solving_seconds(timed[0]))
        verdict.happened.append(
            f"{timed[0].name} was the quickest, at {duration(solving_seconds(timed[0]))} with its "
            f"set-up. The next, {timed[1].name}, took {gain} times as long.")
    elif len(tasks) > 1:
        verdict.happened.append("They differ in matrix or goal, so they are not ranked.")
    return verdict


def solving_seconds(result: Result) -> float:
    spent = job_phases(result)
    return sum(spent.values()) - spent["read"]


def entries_table(entries: list[Entry]) -> Html:
    def cells(entry: Entry) -> list[str | Html]:
        result = entry.result
        how = f"{method_of(result)} on {places(result)}" if result.devices else result.command
        return [tag("span", tag("span", "■ ", style=f"color: {entry.colour}"),
                    f"{entry.number}: ", tag("code", result.name)),
                result.facts.get("matrix", ""), how, judge(result).headline]

    header = ["result", "matrix", "how", "outcome"]
    return tag("div", table(header, map(cells, entries), words=4), css="roster")


def residual_chart(title: str, label: str, entries: list[Entry],
                   along: Callable[[Result], Array]) -> Chart:
    def draw(axes: Axes) -> None:
        for entry in entries:
            plot_series(axes, along(entry.result), residuals(entry.result), color=entry.colour,
                        label=entry.label)
        logarithmic(axes)
        axes.set(xlabel=label, ylabel="|r| / |b|")
        if label == "iteration":
            count_along(axes, label)
        legend_above(axes, 2)

    return Chart(title, "", draw, height=3.4 + 0.1 * len(entries))


def convergence_charts(entries: list[Entry]) -> list[Chart]:
    solves = [entry for entry in entries if entry.result.command == "solve"]
    if not solves:
        return []
    charts = [residual_chart("Residual by iteration", "iteration", solves, lambda run: run.passes)]
    if measured := [entry for entry in solves if not entry.result.simulated]:
        charts.append(residual_chart("Residual by wall time, on the host", "seconds", measured,
                                     lambda run: run.log["seconds"].cumsum()))
    return charts


def output_charts(entries: list[Entry]) -> list[Chart]:
    having = [entry for entry in entries if entry.result.output_count > 0]

    def chart(number: int) -> Chart:
        def draw(axes: Axes) -> None:
            for entry in having:
                if number < entry.result.outputs.shape[1]:
                    plot_series(axes, entry.result.times, entry.result.outputs[:, number],
                                color=entry.colour, label=entry.label)
            axes.set_xlabel("time")
            legend_above(axes, 2)

        return Chart(f"Output y{number}", "", draw)

    return [chart(number) for number
            in range(max((entry.result.outputs.shape[1] for entry in having), default=0))]


def time_charts(entries: list[Entry]) -> list[Chart]:
    runs = [entry for entry in entries if len(entry.result.passes) and not entry.result.simulated]
    spent = np.array([list(job_phases(entry.result).values()) for entry in runs])

    def draw(axes: Axes) -> None:
        factor, unit = scale_for(spent.sum(axis=1).max(), "s")
        stacked_bars(axes, [entry.label for entry in runs], list(zip(
            ("read", "plan and set up", "multiply", "halo", "the rest"), factor * spent.T,
            (GREEN, PURPLE, BLUE, ORANGE, PALE))))
        legend_above(axes, 5)
        axes.set_xlabel(unit)

    height = height_for(len(runs) + 3)
    return [Chart("Wall time on the host", "", draw, wide=True, height=height)] if runs else []


def cost_charts(entries: list[Entry]) -> list[Chart]:
    """The host's runs join the simulated ones, unless some result is too old to have an account."""
    runs = [entry for entry in entries if entry.result.simulated]
    accounts = {entry.label: entry.result.facts["modelled"] for entry in entries
                if "modelled" in entry.result.facts}
    if (any(account_of(entry.result) for entry in entries)
            and all(entry.label in accounts for entry in runs)):
        return [split_chart(title, "", {label: each[key] for label, each in accounts.items()}, unit)
                for title, key, unit in (("Modelled time", "seconds", "s"),
                                         ("Modelled energy", "joules", "J"))]

    def chart(title: str, column: str, unit: str) -> Chart:
        values = [entry.result.total(column) for entry in runs]
        return Chart(title, "", lambda axes: bars(
            axes, [entry.label for entry in runs], values, [quantity(v, unit) for v in values],
            [entry.colour for entry in runs]), height=height_for(len(runs)))

    return [chart("Simulated time", "simulated_seconds", "s"),
            chart("Simulated energy", "joules", "J")] if runs else []


def kernel_charts(entries: list[Entry]) -> list[Chart]:
    """For comparisons: each kernel's rate, with a dot for each result."""
    def chart(simulated: bool, rates: list[tuple[Entry, dict[str, float]]]) -> Chart:
        names = list(dict.fromkeys(name for _, found in rates for name in found))

        def draw(axes: Axes) -> None:
            for entry, found in rates:
                axes.plot(list(found.values()), [names.index(name) for name in found], "o",
                          color=entry.colour, label=entry.label)
            axes.set_yticks(range(len(names)), names)
            axes.set(ylim=(len(names) - 0.5, -0.5), xlim=(0, None), xlabel="GFLOPS")
            legend_above(axes, 1)

        return Chart("Simulated kernels" if simulated else "Measured kernels", "", draw,
                     height=height_for(len(names) + len(rates) + 2))

    charts = []
    for simulated in (False, True):
        rates = [(entry, found) for entry in entries if (found := {
            f"{row['device']} {row['kernel']}": row["gflops"]
            for row in rows_of(entry.result, simulated) if "gflops" in row})]
        if rates:
            charts.append(chart(simulated, rates))
    return charts
