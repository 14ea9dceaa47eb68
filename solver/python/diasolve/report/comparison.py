"""The rows of `diasolve compare`. Measured and simulated ones never share a chart."""

from operator import itemgetter

from .drawing import BLUE, COLOURS, GREY, Chart, bars, height_for
from .markup import Content, Html, table, tag
from .result import Record, Result, numbered
from .wording import duration, scientific, significant, size

RATES = {False: {"gflops": "GFLOPS", "speedup": "over AIJ"},
         True: {"gflops": "GFLOPS", "gflops_per_watt": "GFLOPS/W", "gflops_per_mm2": "GFLOPS/mm²"}}


def rows_of(result: Result, simulated: bool) -> list[Record]:
    return [row for row in numbered(result.facts.get("results", []))
            if row.get("simulated") == simulated]


def best_of(rows: list[Record], rate: str) -> Record:
    """Empty if no row has the rate."""
    return max((row for row in rows if rate in row), key=itemgetter(rate), default={})


def rate_chart(title: str, caption: str, rows: list[Record], rate: str) -> Chart:
    rows = [row for row in rows if rate in row]
    devices = list(dict.fromkeys(row["device"] for row in rows))
    colours = [COLOURS[1 + devices.index(row["device"]) % 7] if row["simulated"]
               else GREY if row["device"] == "petsc" else BLUE for row in rows]
    values = [row[rate] for row in rows]
    return Chart(title, caption,
                 lambda axes: bars(axes, [f"{row['device']} {row['kernel']}" for row in rows],
                                   values, [significant(value) for value in values], colours),
                 height=height_for(len(rows)))


def rows_table(rows: list[Record], simulated: bool) -> Html:
    def cells(row: Record) -> list[Content]:
        counts = [row["device"], tag("b", row["kernel"], " (chosen)") if row["chosen"]
                  else row["kernel"], size(row["bytes"]), f"{row['padding']:,}"]
        if "refusal" in row:
            return [*counts, "refused: " + row["refusal"]]
        return [*counts, scientific(row["error"]),
                duration(row["simulated_seconds" if simulated else "seconds"]),
                *(significant(row[rate]) if rate in row else "–" for rate in RATES[simulated]),
                duration(row["modelled"]["seconds"]["total"]) if "modelled" in row else "–"]

    header = ["device", "kernel", "size", "stored zeros", "error", "time"]
    return table([*header, *RATES[simulated].values(), "modelled, host to host"], map(cells, rows),
                 words=2)


def measured_charts(result: Result) -> list[Chart]:
    rows = rows_of(result, False)
    sized = [{**row, "each": row["bytes"] / max(result.facts["nonzeros"], 1)}
             for row in rows if "refusal" not in row]
    return [rate_chart("Measured GFLOPS", "In double precision, with PETSc's AIJ as the baseline.",
                       rows, "gflops"),
            rate_chart("Bytes per nonzero", "As packed. Beyond the cache, time follows bytes.",
                       sized, "each")]


def simulated_charts(rows: list[Record]) -> list[Chart]:
    return [rate_chart("Simulated GFLOPS", "On the device, without its host link.", rows, "gflops"),
            rate_chart("Simulated GFLOPS/W", "From each device's machine description.", rows,
                       "gflops_per_watt")]


def measured_blocks(result: Result) -> list[Chart | Html]:
    rows = rows_of(result, False)
    return [*measured_charts(result), rows_table(rows, False)] if rows else []


def simulated_kernel_blocks(result: Result) -> list[Chart | Html]:
    rows = rows_of(result, True)
    return [*simulated_charts(rows), rows_table(rows, True)] if rows else []


def comparison_charts(result: Result) -> list[Chart]:
    """The host's kernels, and each simulated device's own choice."""
    chosen = [row for row in rows_of(result, True) if row["chosen"]]
    return measured_charts(result)[:1] + (simulated_charts(chosen)[:1] if chosen else [])
