"""The modelled cost of whole runs, as the summary, the log and the timeline give it."""

import json

import pytest

from harness import poisson, run, succeed

PARTS = ("device", "link", "host", "network")
SOLVE = ("solve", "-problem", "diffusion3d:12", "-pc_type", "jacobi")


def work(modelled, name):
    return sum(phase["work"].get(name, 0) for phase in modelled["phases"].values())


@pytest.mark.parametrize("arguments, ranks", [
    ((*SOLVE, "-dia_device", "ascend910"), 1),
    ((*SOLVE, "-dia_device", "mlu270,asap3,host", "-dia_host_cards", 1), 3),
    (("solve", "-problem", "diffusion3d:24", "-pc_type", "diamg", "-dia_device", "mlu270"), 2),
    ((*SOLVE, "-dia_device", "zcu102", "-ksp_type", "gmres"), 1),
    (("evolve", "-problem", "wave2d:20", "-ts_type", "leapfrog", "-ts_max_steps", 9,
      "-dia_device", "mlu270"), 1)])
def test_the_parts_add_up_and_hold_all_that_the_devices_did(tmp_path, arguments, ranks):
    done = succeed(tmp_path, *arguments, ranks=ranks)
    modelled = done.summary["modelled"]
    seconds, joules, phases = modelled["seconds"], modelled["joules"], modelled["phases"].values()
    for split in (seconds, joules, *(phase["seconds"] for phase in phases)):
        assert sum(split[part] for part in PARTS) == pytest.approx(split["total"])
    for part in PARTS:
        assert seconds[part] == pytest.approx(sum(
            amount for phase in phases for resource, amount in phase["resources"].items()
            if resource.startswith(part)))
    assert seconds["host"] > 0 and seconds["link"] > 0 and (seconds["network"] > 0) == (ranks > 1)

    cards = [rank for rank in done.summary["devices"] if "cycles" in rank]
    assert work(modelled, "device_seconds") == pytest.approx(
        sum(card["simulated_seconds"] for card in cards))
    assert work(modelled, "link_bytes") == sum(card["link_bytes"] for card in cards)
    assert joules["device"] > sum(card["joules"] for card in cards)
    assert ("caveat" in modelled) == ("gmres" in arguments)

    rows = done.dataset("log/modelled_seconds")
    parts = [done.dataset(f"log/modelled_{part}_seconds") for part in PARTS]
    assert sum(parts) == pytest.approx(rows)
    # Ranks may take turns at being slowest, and a check may follow the last row.
    close = 1e-9 if ranks == 1 and done.summary["solver"] == "diacg" else 0.1
    assert rows.sum() == pytest.approx(seconds["total"], rel=close)
    assert done.dataset("log/modelled_joules").sum() == pytest.approx(joules["total"], rel=close)


def test_a_host_iteration_costs_its_bytes_over_the_described_bandwidth(tmp_path):
    done = succeed(tmp_path, *SOLVE, "-dia_host_shared_cache", 0, "-dia_host_core_bandwidth", 0.5)
    # x, r, p and q are read and written, and the diagonal is read.
    moved = done.summary["devices"][0]["plan"]["bytes"] + 9 * 8 * 12 ** 3
    assert done.dataset("log/modelled_seconds")[5] == pytest.approx(moved / 0.5e9)
    assert done.summary["modelled"]["limit"] == "host_memory"
    watts, picojoules = 6, 170 * moved + 50 * (2 * poisson(12, 12, 12).nnz + 20 * 12 ** 3)
    assert done.dataset("log/modelled_joules")[5] == pytest.approx(
        watts * moved / 0.5e9 + 1e-12 * picojoules)


@pytest.mark.parametrize("device", ["host", "mlu270"])
def test_more_ranks_neither_create_work_nor_remove_it(tmp_path, device):
    nonzeros = poisson(12, 12, 12).nnz
    for ranks in (1, 2, 5):
        summary = run(tmp_path, *SOLVE, "-ksp_max_it", 6, "-dia_device", device, "-json",
                      ranks=ranks).summary
        if ranks == 1:
            alone = work(summary["modelled"], "flops")
        multiply = summary["modelled"]["phases"]["multiply"]["work"]
        multiplies = summary["devices"][0]["multiplies"]
        assert work(summary["modelled"], "flops") == alone
        assert multiply["flops"] == 2 * nonzeros * multiplies
        executed = multiply.get("host_flops", 0) + multiply.get("device_operations", 0)
        assert executed == multiply["flops"] if device == "host" else executed > multiply["flops"]
        # Each cut has a plane of 144 doubles sent either way.
        assert multiply.get("network_bytes", 0) == 2 * (ranks - 1) * 144 * 8 * multiplies


def test_a_resumed_run_keeps_its_account(tmp_path):
    whole = succeed(tmp_path, *SOLVE, "-output", "whole.h5").summary["modelled"]
    assert run(tmp_path, *SOLVE, "-ksp_max_it", 20).code == 3
    resumed = succeed(tmp_path, *SOLVE, "-resume")
    total = resumed.summary["modelled"]["seconds"]["total"]
    assert whole["seconds"]["total"] <= total <= 1.1 * whole["seconds"]["total"]
    assert succeed(tmp_path, *SOLVE, "-resume").summary["modelled"] == resumed.summary["modelled"]
    moved = succeed(tmp_path, *SOLVE, "-resume", "-ksp_rtol", 1e-11, ranks=2).summary["modelled"]
    assert "from the resume" in moved["caveat"]


def test_the_timeline_holds_the_modelled_clock(tmp_path):
    done = succeed(tmp_path, *SOLVE, "-dia_device", "mlu270", "-timeline", "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    clock, = (e["pid"] for e in events if e["ph"] == "M" and "modelled clock" in e["args"]["name"])
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    spans = [e for e in events if e["ph"] == "X" and e["pid"] == clock]
    seconds = done.summary["modelled"]["seconds"]
    assert max(e["ts"] + e["dur"] for e in spans) == pytest.approx(1e6 * seconds["total"], abs=0.01)
    assert sum(e["dur"] for e in spans if tracks[e["tid"]] == "device") == pytest.approx(
        1e6 * seconds["device"], rel=0.02)
    assert {"multiply", "vectors", "checks"} <= {e["name"] for e in spans}


def test_compare_models_a_multiply_from_the_host_and_back(tmp_path):
    _, host, card = succeed(tmp_path, "compare", "-problem", "diffusion3d:12", "-dia_kernel", "dia",
                            "-dia_device", "host,mlu270").summary["results"]
    assert host["modelled"]["seconds"]["host"] == host["modelled"]["seconds"]["total"] > 0
    assert card["modelled"]["seconds"]["device"] == pytest.approx(card["simulated_seconds"])
    assert card["modelled"]["seconds"]["link"] == pytest.approx(10e-6 + 8 * 12 ** 3 / 15.75e9)
