"""What a run cost on simulated devices. None of it is wall time."""

from collections import Counter
from dataclasses import dataclass

from matplotlib.axes import Axes

from .drawing import BLUE, PALE, Chart, bars, height_for
from .markup import Html, table, tag
from .result import Record, Result
from .wording import counted, duration, quantity, ratio, significant

CORE_STATES = {"instructions": "executing", "missed_branch_cycles": "missed branches",
               "input_stall_cycles": "waiting for input", "output_stall_cycles": "waiting for room",
               "memory_stall_cycles": "waiting for memory"}
MEMORIES = ("ddr", "hbm")


@dataclass
class Usage:
    """The ranks on one kind of device, added up."""

    device: str
    ranks: list[Record]
    constants: Record

    def total(self, name: str) -> float:
        return float(sum(rank[name] for rank in self.ranks))

    def slowest(self, name: str) -> float:
        return float(max(rank[name] for rank in self.ranks))

    @property
    def figures(self) -> dict[str, float]:
        sums: Counter[str] = Counter()
        for rank in self.ranks:
            sums.update(rank.get("figures", {}))
        return dict(sums)

    def copies_of(self, part: str) -> float:
        """How many of a part share its count of busy cycles; zero if the file does not say."""
        if part in MEMORIES:
            return 1
        if part + "s" in self.constants:
            return float(min(self.constants[part + "s"], self.constants.get("units", 1e9)))
        return float(self.constants.get("clusters", 1) * self.constants.get("cores", 0))

    def busy_shares(self) -> dict[str, float]:
        """The share of the device's cycles in which each kind of part was at work."""
        shares = {}
        for name, cycles in self.figures.items():
            part = name.removesuffix("_busy_cycles")
            if part != name and self.copies_of(part) > 0:
                label = part.upper() if part in MEMORIES else (
                    part + "s" if part + "s" in self.constants else part + " pipes")
                shares[label] = ratio(cycles, self.copies_of(part) * self.total("cycles"))
        return dict(sorted(shares.items(), key=lambda item: -item[1]))

    def core_states(self) -> dict[str, float]:
        """For an array of cores that stall: how the cycles of those in use divide."""
        figures = self.figures
        if not all(name in figures for name in CORE_STATES):
            return {}
        whole = sum(figures[name] for name in CORE_STATES)
        return {label: ratio(figures[name], whole) for name, label in CORE_STATES.items()}


def usages(result: Result) -> list[Usage]:
    names = dict.fromkeys(rank["device"] for rank in result.simulated)
    return [Usage(name, [rank for rank in result.simulated if rank["device"] == name],
                  result.facts.get("constants", {}).get(name, {})) for name in names]


def share_chart(title: str, caption: str, shares: dict[str, float]) -> Chart:
    def draw(axes: Axes) -> None:
        axes.barh(range(len(shares)), 1, color="#eef1f4", height=0.68)
        bars(axes, list(shares), list(shares.values()), [f"{s:.0%}" for s in shares.values()])
        axes.set_xlim(0, 1.12)

    return Chart(title, caption, draw, height=height_for(len(shares)))


def energy_charts(usage: Usage) -> list[Chart]:
    phases = {name.removesuffix("_joules"): joules for name, joules in usage.figures.items()
              if name.endswith("_joules") and joules > 0 and name != "load_joules"}
    if not phases:
        return []
    if "idle" not in phases:
        phases["leakage and the rest"] = max(usage.total("joules") - sum(phases.values()), 0)
    colours = [PALE if name.startswith(("idle", "leakage")) else BLUE for name in phases]
    return [Chart(f"Energy of {usage.device}", "While its kernels ran.",
                  lambda axes: bars(axes, list(phases), list(phases.values()),
                                    [quantity(each, "J") for each in phases.values()], colours),
                  height=height_for(len(phases)))]


def usage_charts(usage: Usage) -> list[Chart]:
    charts = []
    if shares := usage.busy_shares():
        charts.append(share_chart(f"How busy {usage.device} was",
                                  "The share of cycles at work, as a mean over the cores.", shares))
    if states := usage.core_states():
        charts.append(share_chart(f"What the cores of {usage.device} did",
                                  "Shares of the cycles of all cores in use.", states))
    return charts + energy_charts(usage)


def figures_table(usage: Usage) -> Html:
    multiplies = usage.total("multiplies")
    return tag("details", tag("summary", f"Every count of {usage.device}"),
               table(["figure", "in all", "per multiply"],
                     [[name, significant(value), significant(ratio(value, multiplies))]
                      for name, value in usage.figures.items()]))


def usage_row(usage: Usage) -> list[str]:
    multiplies = usage.slowest("multiplies")
    seconds = usage.slowest("simulated_seconds")
    gigaflops = sum(rank["gflops_per_watt"] * rank["joules"] for rank in usage.ranks)
    return [f"{usage.device}, {counted(len(usage.ranks), 'rank')}", f"{multiplies:,.0f}",
            f"{usage.slowest('host_multiplies'):,.0f}", duration(ratio(seconds, multiplies)),
            quantity(usage.total("joules"), "J"), significant(ratio(gigaflops, seconds)),
            significant(ratio(gigaflops, usage.total("joules")))]


def simulated_blocks(result: Result) -> list[Chart | Html]:
    used = usages(result)
    if not used:
        return []
    header = ["device", "multiplies", "on the host", "one multiply", "energy", "GFLOPS", "GFLOPS/W"]
    blocks: list[Chart | Html] = [table(header, map(usage_row, used))]
    for usage in used:
        blocks += [*usage_charts(usage), figures_table(usage)]
    return blocks
