"""Which sections a page has, and in what order."""

import re
from collections.abc import Sequence

from . import comparison, evolution, matrix, modelled, overlay, progress, simulated, sweep
from .drawing import Chart, as_html
from .markup import Html, document, pairs, tag
from .result import Result
from .verdict import Verdict, judge

# An option with its value, if it has one, or a command.
CODE = re.compile(r"((?<!\S)-(?:(?:\w+_(?:type|kernel|dt|rtol)|reorder|nullspace) \S*\w|[a-z]\w+)"
                  r"|diasolve (?:compare|inspect)|mpirun -n N)")


def section(title: str, blocks: Sequence[Chart | Html]) -> Html:
    """Nothing, if there is nothing to show."""
    if not blocks:
        return Html("")
    drawn = (as_html(block) if isinstance(block, Chart) else block for block in blocks)
    return tag("section", tag("h2", title), tag("div", *drawn, css="blocks"))


def prose(text: str) -> Html:
    """With options and commands set as code."""
    pieces = CODE.split(text)
    return tag("p", *(tag("code", piece) if place % 2 else piece
                      for place, piece in enumerate(pieces)))


def lead(source: str, verdict: Verdict) -> Html:
    told = (("What happened", verdict.happened), ("What limited it", verdict.limits),
            ("What to try", verdict.tries))
    lines = pairs((label, tag("div", *(prose(line) for line in lines)))
                  for label, lines in told if lines)
    return tag("header", tag("p", source, css="source"),
               tag("div", tag("h1", verdict.headline), lines, css=f"verdict {verdict.tone}"),
               pairs(verdict.tiles, css="tiles"))


def provenance(result: Result) -> list[tuple[str, str | Html]]:
    if "options" not in result.facts:
        return []
    return [("Command", tag("code", f"diasolve {result.command} {result.facts['options']}")),
            ("Version", result.facts["version"])]


def single_page(result: Result) -> str:
    origin = provenance(result)
    source = " · ".join(filter(None, (f"diasolve {result.command}", result.facts.get("matrix"),
                                      result.name)))
    return document(
        result.name, lead(source, judge(result)),
        section("The sweep", sweep.sweep_blocks(result)),
        section("The matrix", matrix.matrix_blocks(result)),
        section("Formats", matrix.format_blocks(result)),
        section("Measured on the host", comparison.measured_blocks(result)),
        section("Simulated", comparison.simulated_kernel_blocks(result)),
        section("Convergence", progress.convergence_blocks(result)),
        section("Over time", evolution.evolution_blocks(result)),
        section("On the modelled machines", modelled.modelled_blocks(result)),
        section("Simulated devices", simulated.simulated_blocks(result)),
        section("Where the wall time went", progress.time_blocks(result)),
        section("How it was run", [pairs(origin)] if origin else []))


def overlay_page(results: list[Result]) -> str:
    entries = overlay.entries_of(results)
    commands = [(entry.label, origin[0][1]) for entry in entries
                if (origin := provenance(entry.result))]
    return document(
        ", ".join(result.name for result in results),
        lead("diasolve report", overlay.judge_together(entries)), overlay.entries_table(entries),
        section("Convergence", overlay.convergence_charts(entries)),
        section("Over time", overlay.output_charts(entries)),
        section("Kernels", overlay.kernel_charts(entries)),
        section("Where the wall time went", overlay.time_charts(entries)),
        section("On the modelled machines", overlay.cost_charts(entries)),
        section("How they were run", [pairs(commands)] if commands else []))


def page_for(results: list[Result]) -> str:
    return single_page(results[0]) if len(results) == 1 else overlay_page(results)


def main_charts(results: list[Result]) -> list[Chart]:
    """Up to three, for a picture."""
    if len(results) > 1:
        entries = overlay.entries_of(results)
        return [*overlay.convergence_charts(entries), *overlay.output_charts(entries),
                *overlay.kernel_charts(entries), *overlay.time_charts(entries),
                *overlay.cost_charts(entries)][:3]
    result = results[0]
    if result.command == "sweep":
        return sweep.sweep_charts(result)
    pattern = [matrix.pattern_chart(result)] if result.matrix else []
    if result.command == "compare":
        return pattern + comparison.comparison_charts(result)
    if result.states:
        gather = [evolution.outputs_chart(result)] if result.gather.size else []
        return [evolution.field_chart(result), *gather]
    blocks = [*pattern, *progress.convergence_blocks(result), *progress.time_blocks(result)[1:]]
    return [block for block in blocks if isinstance(block, Chart)][:3]
