"""What a page leads with: how the run ended, how long it took, what limited it, what to try."""

from dataclasses import dataclass, field

from . import sweep
from .comparison import best_of, rows_of
from .matrix import share_on_diagonals
from .modelled import LIMITS, account_of, limit_sentence
from .progress import job_phases
from .result import Record, Result
from .simulated import MEMORIES, Usage, usages
from .wording import counted, duration, quantity, ratio, scientific, significant

MANY_ITERATIONS = 500
WEAK_PRECONDITIONERS = ("none", "jacobi", "bjacobi", "sor", "ilu", "icc")
WORTH_MENDING = 1.0  # seconds
WORTH_SHARING = 200_000  # nonzeros


@dataclass
class Verdict:
    headline: str
    tone: str = ""  # "good", "bad" or neither
    happened: list[str] = field(default_factory=list)
    limits: list[str] = field(default_factory=list)
    tries: list[str] = field(default_factory=list)
    tiles: list[tuple[str, str]] = field(default_factory=list)


def places(result: Result) -> str:
    used = dict.fromkeys(f"{rank['device']} with {rank['kernel']}" for rank in result.devices)
    return f"{counted(len(result.devices), 'rank')}: {', '.join(used)}"


def method_of(result: Result) -> str:
    facts = result.facts
    parts = [facts["method"]] if "method" in facts else []
    if facts.get("solver", "none") != "none":
        parts.append(f"{facts['solver']} with {facts['preconditioner']}")
    return ", solving by ".join(parts) or result.command


def mean_rate(result: Result, column: str) -> float:
    """Of a rate that the log gives for each row's multiplies."""
    seconds = result.log.get("multiply_seconds")
    if seconds is None:
        return 0
    return ratio(float((result.log[column] * seconds).sum()), result.total("multiply_seconds"))


def ending(result: Result) -> Verdict:
    facts = result.facts
    took = duration(sum(job_phases(result).values()))
    if result.unfinished:
        reached = facts.get("step", facts.get("iteration", 0))
        return Verdict(f"Unfinished: a checkpoint at {result.pass_name} {reached:,}, after {took}",
                       tries=["If the job is no longer running, repeat its command with -resume."])
    if result.command == "multiply":
        return Verdict(f"Multiplied {counted(len(result.passes), 'vector')} in {took}", "good")
    if result.command == "evolve":
        where = f"t = {facts['time']:.6g} in {counted(facts['steps'], 'step')}"
        success, failure = f"Reached {where}", f"Failed at {where.replace(' in ', ' after ')}"
    else:
        count = counted(facts["iterations"], "iteration")
        success, failure = f"Converged in {count}", f"Did not converge after {count}"
    if facts.get("converged", True):
        return Verdict(f"{success} and {took}", "good")
    # The advice reads "WHERE IT STOPPED: CAUSE. MEND".
    advice = facts.get("advice", facts["reason"])
    cause, _, mend = advice.split(": ", 1)[-1].partition(". ")
    at = f" at {advice.split(',')[0]}" if advice.startswith("right-hand side") else ""
    return Verdict(f"{failure} and {took}", "bad", limits=[f"It stopped{at} because {cause}."],
                   tries=[mend.rstrip(".") + "."] if mend else [])


def add_story(verdict: Verdict, result: Result) -> None:
    facts = result.facts
    story = f"It ran {method_of(result)} on {places(result)}."
    if result.command == "solve" and not result.unfinished:
        story += (f" The true residual is {scientific(facts['residual'])}, for a tolerance of "
                  f"{scientific(facts['tolerance'])}.")
    if facts.get("time_error", 0) > 0.01:
        story += f" The step size causes an error of about {facts['time_error']:.1%}."
    if facts.get("resumed_from", 0) > 0:
        story += f" It was last resumed from {result.pass_name} {facts['resumed_from']:,}."
    if facts.get("fell_back"):
        story += " Float32 multiplies stalled, so it finished on the host."
    verdict.happened.append(story)


def add_device_limit(verdict: Verdict, usage: Usage) -> None:
    if shares := usage.busy_shares():
        part, share = next(iter(shares.items()))
        verdict.limits.append(f"On {usage.device} the busiest part was the {part}, at work in "
                              f"{share:.0%} of the cycles.")
        if share < 0.4:
            verdict.limits[-1] += " So launches, waits or uneven rows set its time."
            verdict.tries.append(f"A larger matrix or fewer ranks may keep {usage.device} busier.")
        elif part.lower() in MEMORIES:
            verdict.limits[-1] += " Only a smaller format can be much faster."
    elif states := usage.core_states():
        state = max(states, key=lambda name: states[name])
        verdict.limits.append(f"On {usage.device} the cores in use spent {states[state]:.0%} of "
                              f"their cycles {state}.")


def add_account(verdict: Verdict, account: Record) -> None:
    caveat = f" But {account['caveat']}." if "caveat" in account else ""
    verdict.happened.append(
        f"On the described machines the run takes {duration(account['seconds']['total'])} and "
        f"{quantity(account['joules']['total'], 'J')}.{caveat}")
    verdict.limits.append(limit_sentence(account))


def add_host_limit(verdict: Verdict, result: Result) -> None:
    spent = job_phases(result)
    phase = max(spent, key=lambda name: spent[name])
    traffic = significant(mean_rate(result, "gbytes_per_second"))
    lead = f"{ratio(spent[phase], sum(spent.values())):.0%} of the time went on "
    verdict.limits.append(lead + {
        "read": "reading or generating the input.",
        "plan": "planning, packing and setting up the preconditioner.",
        "multiply": f"the multiply, which moved {traffic} GB/s of matrix and vectors.",
        "halo": "exchanging halos, or waiting for the rank that sends them.",
        "rest": "work outside the multiply: the preconditioner, vector updates and sums."}[phase])
    if verdict.tone != "good" or sum(spent.values()) < WORTH_MENDING:
        return
    if phase == "read":
        verdict.tries.append("More ranks share the reading of a built-in problem or of an "
                             "uncompressed Matrix Market file; a binary format needs no parsing.")
    elif phase == "plan":
        verdict.tries.append("Several right-hand sides in one -rhs file share one set-up.")
    elif phase == "halo":
        verdict.tries.append("Use fewer ranks, and no more than there are free cores.")
    elif len(result.devices) == 1 and result.facts["nonzeros"] > WORTH_SHARING:
        verdict.tries.append("More ranks (mpirun -n N) help until memory's bandwidth is used up.")


def add_solver_tips(verdict: Verdict, result: Result) -> None:
    facts = result.facts
    each = facts.get("iterations", 0) / max(facts.get("steps", 1), 1)
    if each > MANY_ITERATIONS and facts.get("preconditioner") in WEAK_PRECONDITIONERS:
        verdict.tries.insert(0, f"{each:,.0f} iterations are many for one solve: on the host, with "
                             "no -ksp_type or -pc_type, diasolve moves to a stronger solver.")
    matrix = result.matrix
    if (result.command != "multiply" and matrix.get("ordering") == "none"
            and matrix["bandwidth"] > matrix["rows"] / 4 and share_on_diagonals(result) < 0.5):
        verdict.tries.append("Most entries lie scattered over a wide band: diasolve inspect "
                             "shows whether -reorder rcm would help.")


def add_imbalance(verdict: Verdict, result: Result) -> None:
    seconds = [rank["multiply_seconds"] for rank in result.devices]
    imbalance = ratio(max(seconds) * len(seconds), sum(seconds))
    if imbalance > 1.25:
        verdict.limits.append(f"Rank {seconds.index(max(seconds))} spent {imbalance:.1f} times "
                              "the ranks' mean on its multiplies.")


def run_tiles(result: Result) -> list[tuple[str, str]]:
    facts = result.facts
    tiles = [(name, f"{facts[name]:,}") for name in ("rows", "nonzeros") if name in facts]
    tiles.append((f"wall time per {result.pass_name}",
                  duration(ratio(result.total("seconds"), len(result.passes)))))
    if account := account_of(result):
        return [*tiles, ("modelled time", duration(account["seconds"]["total"])),
                ("modelled energy", quantity(account["joules"]["total"], "J"))]
    if result.simulated:
        return [*tiles, ("simulated time", duration(result.total("simulated_seconds"))),
                ("simulated energy", quantity(result.total("joules"), "J"))]
    return [*tiles, ("multiply, GFLOPS", significant(mean_rate(result, "gflops"))),
            ("multiply, GB/s", significant(mean_rate(result, "gbytes_per_second")))]


def judge_run(result: Result) -> Verdict:
    verdict = ending(result)
    add_story(verdict, result)
    verdict.tiles = run_tiles(result)
    if verdict.tone == "bad":
        return verdict
    if account := account_of(result):
        add_account(verdict, account)
    if result.simulated:
        verdict.headline += " of wall time"
        verdict.happened.append(
            f"The devices' kernels took {duration(result.total('simulated_seconds'))} "
            f"and {quantity(result.total('joules'), 'J')}. The wall time is the simulator's.")
        for usage in usages(result):
            add_device_limit(verdict, usage)
        verdict.tries.append("diasolve compare gives the other kernels' and devices' costs, and "
                             "-timeline shows one multiply core by core.")
    else:
        add_host_limit(verdict, result)
        add_imbalance(verdict, result)
    short = not result.simulated and sum(job_phases(result).values()) < WORTH_MENDING
    if not short and not result.unfinished:
        add_solver_tips(verdict, result)
    if not verdict.tries:
        verdict.tries.append("Nothing: the job took under a second." if short
                             else "Nothing stands out.")
    return verdict


def judge_comparison(result: Result) -> Verdict:
    host = [row for row in rows_of(result, False) if row["device"] != "petsc"]
    simulated = rows_of(result, True)
    verdict = Verdict(f"Compared {counted(len(host) + len(simulated), 'kernel')}")
    verdict.tiles = [(name, f"{result.facts[name]:,}") for name in ("rows", "nonzeros")]
    if fastest := best_of(host, "speedup"):
        verdict.headline = (f"On the host, {fastest['kernel']} multiplies "
                            f"{significant(fastest['speedup'])} times as fast as PETSc's AIJ")
        verdict.tiles.append(("measured GFLOPS", significant(fastest["gflops"])))
        chosen = best_of([row for row in host if row["chosen"]], "speedup")
        if chosen:
            verdict.happened.append(f"Left to itself the host chooses {chosen['kernel']}, at "
                                    f"{significant(chosen['speedup'])} times AIJ's speed.")
        if chosen and fastest["speedup"] > 1.1 * chosen["speedup"]:
            verdict.tries.append(f"Use -dia_kernel {fastest['kernel']} or -dia_tune.")
    for rate, unit, praise in (("gflops", "GFLOPS", "fastest"),
                               ("gflops_per_watt", "GFLOPS/W", "most frugal")):
        if best := best_of(simulated, rate):
            verdict.happened.append(f"The {praise} simulated kernel is {best['kernel']} on "
                                    f"{best['device']}, at {significant(best[rate])} {unit}.")
            verdict.tiles.append((f"simulated {unit}", significant(best[rate])))
    if refused := sum("refusal" in row for row in host + simulated):
        verdict.limits.append(f"{counted(refused, 'kernel')} cannot take the matrix; the tables "
                              "give the reasons.")
    return verdict


def judge_sweep(result: Result) -> Verdict:
    names = sweep.varied(result)
    verdict = Verdict(f"Swept {counted(len(sweep.points_of(result)), 'point')} of "
                      f"{' and '.join(names)}")
    solved = [point for point in sweep.modelled_points(result) if point["converged"]]
    for unit, praise in (("seconds", "quickest"), ("joules", "most frugal")) if solved else ():
        best = min(solved, key=sweep.total_of(unit))
        account = best["modelled"]
        verdict.happened.append(
            f"The {praise} has {sweep.label_of(best, names)}: "
            f"{duration(account['seconds']['total'])} and "
            f"{quantity(account['joules']['total'], 'J')}.")
        if unit == "seconds":
            verdict.limits.append(f"The quickest is limited by {LIMITS[account['limit']]}.")
    return verdict


def judge(result: Result) -> Verdict:
    if result.command == "sweep":
        return judge_sweep(result)
    return judge_comparison(result) if result.command == "compare" else judge_run(result)
