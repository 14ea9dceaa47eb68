"""Tables of measurements, and their Markdown."""

import statistics
from dataclasses import dataclass


@dataclass(frozen=True)
class Number:
    value: float
    unit: str = ""


Cell = Number | str
Table = list[list[Cell]]  # the first row is the heading


def times(ratio: float | None) -> Cell:
    return "" if ratio is None else Number(ratio, "×")


def mean_of(ratios: list[float | None]) -> Cell:
    """The geometric mean of those that exist."""
    known = [ratio for ratio in ratios if ratio is not None]
    return times(statistics.geometric_mean(known) if known else None)


def digits(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def span(cells: tuple[Cell, ...]) -> str:
    """One cell over several runs."""
    numbers = [cell for cell in cells if isinstance(cell, Number)]
    parts = [cell for cell in cells if isinstance(cell, str)]
    if numbers:
        ends = (digits(pick(number.value for number in numbers)) for pick in (min, max))
        parts.insert(0, " to ".join(dict.fromkeys(ends)) + numbers[0].unit)
    return " or ".join(dict.fromkeys(parts))


def markdown(runs: list[Table]) -> str:
    rows = [[span(cells) for cells in zip(*row)] for row in zip(*runs)]
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join("| " + " | ".join(row) + " |" for row in rows)
