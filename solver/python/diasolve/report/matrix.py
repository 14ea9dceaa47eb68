"""The matrix's picture and diagonals, and the formats that the planner weighed."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from .drawing import BLUE, INK, Chart, count_along
from .markup import Html, pairs, table, tag
from .result import Record, Result, numbered
from .wording import counted, ratio, sentence, significant, size


def share_on_diagonals(result: Result) -> float:
    """Of the nonzeros, on the fullest diagonals that the file lists."""
    return ratio(float(result.pictures["offset_counts"].sum()), result.matrix["nonzeros"])


def pattern_chart(result: Result) -> Chart:
    density = result.pictures["density"]
    rows, columns = max(result.matrix["rows"], 1), max(result.matrix["columns"], 1)

    def draw(axes: Axes) -> None:
        shades = LinearSegmentedColormap.from_list("entries", ["#a9c8e6", BLUE, INK])
        axes.imshow(np.log(np.where(density > 0, density, np.nan)), cmap=shades,
                    interpolation="none", vmin=0, vmax=np.log(max(density.max(), 2)),
                    extent=(0, columns, rows, 0), aspect="auto")
        axes.set_box_aspect(np.clip(rows / columns, 0.3, 3))
        axes.set_xticks([0, columns], ["0", f"{columns:,}"])
        axes.set_yticks([0, rows], ["0", f"{rows:,}"])
        axes.grid(False)
        for spine in axes.spines.values():
            spine.set_visible(True)

    reordered = result.matrix.get("ordering", "none") != "none"
    return Chart("Pattern, after reordering" if reordered else "Pattern",
                 f"Each cell covers {significant(rows / density.shape[0])} × "
                 f"{significant(columns / density.shape[1])} places; a darker one holds more.",
                 draw)


def diagonals_chart(result: Result) -> Chart:
    offsets, counts = result.pictures["offsets"], result.pictures["offset_counts"]
    rows, columns = result.matrix["rows"], result.matrix["columns"]
    lengths = np.minimum(rows, columns - offsets) - np.maximum(0, -offsets)

    def draw(axes: Axes) -> None:
        axes.bar(range(len(offsets)), 100 * counts / np.maximum(lengths, 1), color=BLUE, width=0.7)
        middle = int(np.abs(offsets).argmin()) if len(offsets) else 0
        step = max(1, -(-len(offsets) // 16))
        places = range(middle % step, len(offsets), step)
        count_along(axes, "offset: column minus row (not to scale)")
        axes.set_xticks(places, [f"{offsets[place]:,}" for place in places],
                        rotation=90 if len(places) > 7 else 0)
        axes.set_ylabel("% of the diagonal filled")
        axes.set_ylim(0, 100 if share_on_diagonals(result) > 0.5 else None)
        axes.grid(False, axis="x")

    return Chart("Diagonals", f"The fullest {counted(len(offsets), 'diagonal')} found, with "
                 f"{share_on_diagonals(result):.1%} of the nonzeros.", draw)


def matrix_blocks(result: Result) -> list[Chart | Html]:
    matrix = result.matrix
    if not matrix:
        return []
    symmetry = {True: ", symmetric", False: ", not symmetric", None: ""}[matrix.get("symmetric")]
    facts = (f": {matrix['rows']:,} × {matrix['columns']:,}{symmetry}, with "
             f"{counted(matrix['nonzeros'], 'nonzero')}. Its bandwidth is {matrix['bandwidth']:,}, "
             f"and its longest row has {counted(matrix['longest_row'], 'entry', 'entries')}.")
    return [tag("p", tag("code", matrix["source"]), facts), pattern_chart(result),
            diagonals_chart(result)]


def candidates_table(ranks: list[Record]) -> Html:
    """Summed over ranks that made the same choice."""
    rows = []
    for same in zip(*(numbered(rank["plan"].get("candidates", [])) for rank in ranks)):
        kernel = same[0]["kernel"]
        stored = sum(candidate["bytes"] for candidate in same)
        refusal = next((each["refusal"] for each in same if "refusal" in each), "")
        timed = max(candidate.get("seconds", 0) for candidate in same)
        remark = "chosen" if kernel == ranks[0]["kernel"] else refusal and "refused: " + refusal
        if timed:
            remark += f"{', ' if remark else ''}timed at {significant(1e6 * timed)} µs"
        cells = [kernel, size(stored),
                 significant(ratio(stored, sum(rank["nonzeros"] for rank in ranks))),
                 f"{sum(candidate['padding'] for candidate in same):,}", remark]
        rows.append([tag("b" if kernel == ranks[0]["kernel"] else "span", cell) for cell in cells])
    return table(["kernel", "size as counted", "bytes per nonzero", "stored zeros", ""], rows)


def format_blocks(result: Result) -> list[Chart | Html]:
    groups: dict[tuple[str, str], list[Record]] = {}
    for rank in result.devices:
        groups.setdefault((rank["device"], rank["kernel"]), []).append(rank)
    blocks: list[Chart | Html] = []
    for (device, kernel), ranks in groups.items():
        plan = ranks[0]["plan"]
        packed = size(sum(rank["plan"]["bytes"] for rank in ranks))
        blocks.append(pairs([
            ("Choice", tag("span", tag("b", kernel),
                           f" on {device}, for {counted(len(ranks), 'rank')}")),
            ("Why", sentence(plan["reason"])),
            ("As packed", f"{packed}: {plan['storage']}" if plan["storage"] else packed)]))
        blocks.append(candidates_table(ranks))
    return blocks
