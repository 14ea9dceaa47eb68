"""A whole run on the described machines: its time, energy, limits and rooflines."""

import numpy as np
from matplotlib.axes import Axes

from .drawing import (BLUE, COLOURS, GREEN, GREY, INK, ORANGE, PURPLE, Chart, bars, height_for,
                      legend_above, logarithmic, stacked_bars)
from .markup import Html, table
from .result import Record, Result
from .wording import duration, quantity, ratio, scale_for, scientific

PARTS = {"device": BLUE, "link": ORANGE, "host": GREEN, "network": PURPLE}
PHASES = ("multiply", "vectors", "preconditioner", "checks")
LIMITS = {
    "device_memory": "the device's memory bandwidth",
    "device_arithmetic": "the device's arithmetic",
    "device_delays": "the device's launches and stalls",
    "link_bandwidth": "the link's bandwidth", "link_latency": "the link's latency",
    "host_memory": "the host's memory bandwidth", "host_cache": "the host's cache bandwidth",
    "host_arithmetic": "the host's arithmetic", "host_delays": "the host's thread barriers",
    "network_bandwidth": "the network's bandwidth", "network_latency": "the network's latency"}


def account_of(result: Result) -> Record:
    """Empty unless the run asked about a described machine, lest it be taken for wall time."""
    options = result.facts.get("options", "")
    asked = any(start in options for start in ("-dia_machine", "-dia_host_", "-dia_network_"))
    return dict(result.facts.get("modelled", {})) if asked or result.simulated else {}


def phases_of(account: Record) -> dict[str, Record]:
    return {name: account["phases"][name] for name in PHASES if name in account.get("phases", {})}


def limit_sentence(account: Record) -> str:
    limit = account["limit"]
    seconds = sum(phase["resources"].get(limit, 0) for phase in phases_of(account).values())
    return (f"On the modelled clock {ratio(seconds, account['seconds']['total']):.0%} of the time "
            f"went on {LIMITS[limit]}.")


def split_chart(title: str, caption: str, splits: dict[str, Record], unit: str) -> Chart:
    """A bar for each split into device, link, host and network."""
    def draw(axes: Axes) -> None:
        factor, scaled_unit = scale_for(max(split["total"] for split in splits.values()), unit)
        stacked_bars(axes, list(splits), [
            (part, factor * np.array([split[part] for split in splits.values()]), colour)
            for part, colour in PARTS.items()])
        axes.set_xlabel(scaled_unit)

    return Chart(title, caption, draw, height=height_for(len(splits) + 3))


def energy_chart(joules: Record) -> Chart:
    values = [joules[part] for part in PARTS]
    return Chart("Modelled energy", "Every machine draws its idle power throughout.",
                 lambda axes: bars(axes, list(PARTS), values, [quantity(v, "J") for v in values],
                                   list(PARTS.values())), height=height_for(len(PARTS) + 2))


def roofline_chart(machine: str, use: Record) -> Chart | None:
    points = {name: (phase["operations"] / phase["bytes"], phase["operations"] / phase["seconds"])
              for name, phase in phases_of(use).items() if phase["operations"] * phase["bytes"] > 0}
    if not points:
        return None
    peak = use["operations_per_second"]
    roofs = [("memory", use["bytes_per_second"], INK, "-")]
    if "cache_bytes_per_second" in use:
        roofs.append(("cache", use["cache_bytes_per_second"], GREY, "--"))

    def draw(axes: Axes) -> None:
        marks = [*(x for x, _ in points.values()), *(peak / roof[1] for roof in roofs)]
        for level, bandwidth, colour, style in roofs:
            corners = np.array([min(marks) / 3, peak / bandwidth, max(marks) * 3])
            axes.plot(corners, 1e-9 * np.minimum(peak, bandwidth * corners), color=colour,
                      linestyle=style, label=f"{level}, {quantity(bandwidth, 'B/s')}")
        for name, (intensity, rate) in points.items():
            axes.plot(intensity, 1e-9 * rate, "o", color=COLOURS[PHASES.index(name)], label=name)
        axes.set(xscale="log", xlabel="operations a byte", ylabel="billions a second")
        logarithmic(axes)
        axes.xaxis.set_major_formatter(lambda value, _: scientific(value))
        axes.tick_params(axis="x", which="minor", labelbottom=False)
        legend_above(axes, 3)

    return Chart(f"Roofline of {machine}", "One rank's rate while this machine was at work.", draw,
                 height=3.3)


def limits_table(account: Record) -> Html:
    def cells(name: str, phase: Record) -> list[str]:
        seconds, limit = phase["seconds"]["total"], phase["limit"]
        return [name, LIMITS[limit], f"{ratio(phase['resources'][limit], seconds):.0%}",
                duration(seconds), f"{ratio(seconds, account['seconds']['total']):.0%}"]

    return table(["phase", "limited by", "its share of the phase", "time", "share of the run"],
                 (cells(*item) for item in phases_of(account).items()), words=2)


def modelled_blocks(result: Result) -> list[Chart | Html]:
    account = account_of(result)
    if not phases_of(account):
        return []
    splits = {name: phase["seconds"] for name, phase in phases_of(account).items()}
    rooflines = (roofline_chart(*item) for item in account["rooflines"].items())
    return [limits_table(account),
            split_chart("Modelled time", "Each phase's slowest rank.", splits, "s"),
            energy_chart(account["joules"]), *filter(None, rooflines)]
