"""A time-domain run's outputs, its field, and its solver's work."""

import numpy as np
from matplotlib.axes import Axes

from .drawing import BLUE, COLOURS, Chart, count_along, legend_above, plot_series
from .markup import Html
from .progress import mark_events
from .result import Result


def draw_gather(axes: Axes, result: Result) -> None:
    """Time runs down, as in a seismogram."""
    values = np.where(np.abs(result.gather) < 1e200, result.gather, 0)
    # Displacements, velocities and accelerations have different units.
    stride = -(-result.output_count // values.shape[1])
    kinds = np.array([name[0] for name in result.output_names[::stride]])
    for kind in set(kinds) if len(set(kinds)) > 1 else ():
        values[:, kinds == kind] /= np.abs(values[:, kinds == kind]).max() or 1.0
    # Outputs beside a source would leave all the others pale.
    reach = float(np.percentile(np.abs(values), 98)) or float(np.abs(values).max()) or 1.0
    signed = values.min() < -0.01 * reach
    image = axes.imshow(values, cmap="RdBu_r" if signed else "inferno", aspect="auto",
                        vmin=-reach if signed else 0, vmax=reach, interpolation="none",
                        extent=(-0.5, result.output_count - 0.5, result.times[-1], 0))
    places = np.unique(np.linspace(0, result.output_count - 1, 5).round().astype(int))
    axes.set_xticks(places, [result.output_names[place] for place in places])
    axes.set_ylabel("time")
    axes.grid(False)
    axes.figure.colorbar(image, ax=axes, extend="both" if signed else "max", pad=0.01)


def outputs_chart(result: Result) -> Chart:
    def draw(axes: Axes) -> None:
        for values, name, colour in zip(result.outputs.T, result.output_names, COLOURS):
            plot_series(axes, result.times, values, color=colour, label=name)
        axes.set_xlabel("time")
        axes.margins(x=0)
        legend_above(axes, 8)

    if not result.gather.size:
        return Chart("Outputs", "", draw, wide=True)
    mixed = result.output_names[0][0] != result.output_names[-1][0]
    scaling = ", each kind over its largest" if mixed else ""
    return Chart("Outputs", f"{result.output_count:,} of them, side by side{scaling}.",
                 lambda axes: draw_gather(axes, result), wide=True, height=4.5)


def draw_planes(axes: Axes, result: Result) -> None:
    """Side by side, on one scale of colours."""
    values = np.concatenate([state.values.ravel() for state in result.states])
    values = values[np.abs(values) < 1e200]
    reach = float(np.abs(values).max(initial=0)) or 1.0
    signed = values.min(initial=0) < -0.01 * reach
    grid = result.grid
    axes.set_axis_off()
    width = min(0.92 / len(result.states), 0.3 * max(grid["nx"] / grid["ny"], 1))
    for place, state in enumerate(result.states):
        panel = axes.inset_axes((place * width, 0, 0.95 * width, 0.92))
        image = panel.imshow(state.values, origin="lower", cmap="RdBu_r" if signed else "inferno",
                             vmin=-reach if signed else 0, vmax=reach, interpolation="none",
                             aspect="auto")
        panel.set_box_aspect(np.clip(grid["ny"] / grid["nx"], 0.2, 5))
        panel.set(title=f"t = {state.time:.4g}", xticks=[], yticks=[])
        for spine in panel.spines.values():
            spine.set_visible(True)
    scale = axes.inset_axes((len(result.states) * width + 0.01, 0.06, 0.015, 0.8))
    axes.figure.colorbar(image, cax=scale)


def draw_profiles(axes: Axes, result: Result) -> None:
    for state, colour in zip(reversed(result.states), COLOURS):
        plot_series(axes, np.arange(len(state.values)) * state.stride, state.values, color=colour,
                    linewidth=0.9, label=f"t = {state.time:.4g}")
    count_along(axes, "row")
    axes.margins(x=0)
    legend_above(axes)


def field_chart(result: Result) -> Chart:
    hint = " -snapshot_every N adds earlier times." if len(result.states) == 1 else ""
    if not (grid := result.grid):
        return Chart("State", "Each unknown, in the input's row order." + hint,
                     lambda axes: draw_profiles(axes, result), wide=True)
    where = f"On the {grid['nx']} × {grid['ny']} grid."
    if grid["nz"] > 1:
        where = f"The middle plane of the {grid['nx']} × {grid['ny']} × {grid['nz']} grid."
    return Chart("Field", where + hint, lambda axes: draw_planes(axes, result), wide=True)


def work_chart(result: Result) -> Chart:
    def draw(axes: Axes) -> None:
        iterations = result.log["iterations"]
        plot_series(axes, result.passes[1:], iterations[1:], color=BLUE, label="iterations")
        mark_events(axes, result, iterations)
        count_along(axes, "step")
        axes.set_ylim(0, 1.1 * iterations.max() + 1)
        axes.yaxis.get_major_locator().set_params(integer=True)
        legend_above(axes)

    return Chart("The linear solver's work in each step", "", draw, wide=True, height=2.2)


def evolution_blocks(result: Result) -> list[Chart | Html]:
    if result.command != "evolve" or len(result.passes) < 2:
        return []
    wanted = ((outputs_chart, result.output_count), (field_chart, len(result.states)),
              (work_chart, result.total("iterations") + result.total("event")))
    return [chart(result) for chart, amount in wanted if amount > 0]
