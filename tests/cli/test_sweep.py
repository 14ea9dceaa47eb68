"""Machine files, and `sweep`: its tables against `solve`, its predictions against real ranks."""

import csv
import json
import shutil

import pytest
import scipy.sparse as sp

from harness import BIN, poisson, run, save_matrix, succeed

SMALL = ("-problem", "diffusion3d:12", "-pc_type", "jacobi")
needs_simgrid = pytest.mark.skipif(not (BIN.parent / "libexec/diasolve/diasolve-network").exists(),
                                   reason="built without SimGrid")


def sweep(folder, *arguments):
    return succeed(folder, "sweep", *arguments, "-plot", "false").summary["results"]


def work(point, name):
    return sum(phase["work"].get(name, 0) for phase in point["modelled"]["phases"].values())


def test_a_machine_file_gives_what_its_options_gave_and_an_option_wins(tmp_path):
    changes = ("-dia_device", "zcu102", "-dia_zcu102_clock", 123.5, "-dia_zcu102_vector_factor", 8,
               "-dia_host_cache_bandwidth", 7)
    assert run(tmp_path, "devices", *changes, "-output", "mine.json").code == 0
    written = json.loads((tmp_path / "mine.json").read_text())
    assert list(written) == ["device", "host", "zcu102", "network"]
    assert written["zcu102"]["clock"] == {"value": 123.5, "unit": "MHz", "standing": "assumed"}

    def modelled(*options):
        return succeed(tmp_path, "solve", *SMALL, *options).summary["modelled"]

    assert modelled("-dia_machine", "mine.json") == modelled(*changes)
    (tmp_path / "short.json").write_text('{"host": {"cache_bandwidth": 7, "flop_rate": 0.1}} // ok')
    assert modelled("-dia_machine", "short.json", "-dia_host_flop_rate", 16, *changes[:-2]) == (
        modelled(*changes))


@pytest.mark.parametrize("text, word", [
    (None, "cannot be read"), ('{"host": \xff', "line 1"), ("[1]", "object"),
    ('{"mlu27": {}}', "mlu270?"), ('{"host": {"corse": 2}}', "cores?"),
    ('{"host": {"cores": {"value": [1]}}}', "one value"), ('{"host": {"cores": 0.5}}', "whole"),
    ('{"network": {"latency": {"value": 1, "unit": "ms"}}}', "convert")])
def test_a_bad_machine_file_gets_one_message(tmp_path, text, word):
    if text:
        (tmp_path / "m.json").write_bytes(text.encode("latin-1"))
    run(tmp_path, "solve", *SMALL, "-dia_machine", "m.json").assert_failed(2, "m.json", word)


def test_a_sweep_gives_each_solves_cost_as_a_table_a_csv_file_and_a_plot(tmp_path):
    done = run(tmp_path, "sweep", *SMALL, "-dia_device", "mlu270", "-vary", "tasks=0,20",
               "-vary", "ddr_bandwidth=1,2", "-output", "what.h5")
    assert done.code == 0, done.err
    assert (tmp_path / "what.png").read_bytes().startswith(b"\x89PNG")
    header, first, _, refused, _ = done.out.splitlines()
    assert header.split()[:2] == ["tasks", "ddr_bandwidth"] and first.endswith("device_memory")
    assert "refused" in refused and "multiple of 16" in refused
    with open(tmp_path / "what.csv") as file:
        slow, fast, refused, _ = csv.DictReader(file)
    alone = succeed(tmp_path, "solve", *SMALL, "-dia_device", "mlu270",
                    "-dia_mlu270_ddr_bandwidth", 2).summary["modelled"]
    assert float(fast["seconds"]) == alone["seconds"]["total"]
    assert float(fast["link_joules"]) == alone["joules"]["link"]
    assert float(fast["speedup"]) == pytest.approx(float(slow["seconds"]) / float(fast["seconds"]))
    assert refused["seconds"] == "" and "multiple of 16" in refused["remark"]
    assert run(tmp_path, "report", "what.h5").code == 0
    assert "quickest has tasks 0, ddr_bandwidth 2" in (tmp_path / "report.html").read_text()


def test_solvers_and_problems_can_vary(tmp_path):
    points = sweep(tmp_path, "-vary", "problem=poisson2d:8,poisson3d:16",
                   "-vary", "pc_type=diamg,jacobi,sor")
    assert [(each["rows"], each["solver"].split()[-1], "remark" in each) for each in points] == [
        (rows, name, name == "sor") for rows in (64, 4096) for name in ("diamg", "jacobi", "sor")]


@pytest.mark.parametrize("device, method", [
    ("host", "diacg"), ("mlu270", "diacg"), ("zcu102", "diabcgs")])
def test_a_prediction_matches_the_account_of_real_ranks(tmp_path, device, method):
    matrix = sp.kron(poisson(9, 11), sp.eye(13)) + sp.diags([0.01 * k for k in range(1287)])
    job = ("-matrix", save_matrix(tmp_path / "a.mtx", matrix), "-pc_type", "jacobi", "-ksp_type",
           method, "-dia_device", device, "-ksp_rtol", 1e-6, "-dia_host_cards", 1)
    predicted, = sweep(tmp_path, *job, "-vary", "ranks=4")
    real = succeed(tmp_path, "solve", *job, ranks=4).summary
    for name in ("flops", "network_bytes", "halos", "sums"):
        assert work(predicted, name) == pytest.approx(work(real, name), rel=1e-3), name
    assert work(predicted, "link_bytes") == pytest.approx(work(real, "link_bytes"), rel=0.1)
    for unit in ("seconds", "joules"):
        # What is shared out by size is the least exact, and can be most of a small part.
        parts = real["modelled"][unit]
        assert predicted["modelled"][unit] == pytest.approx(
            parts, rel=0.1, abs=parts["total"] / 200)


def test_no_number_of_ranks_creates_work_or_removes_it(tmp_path):
    counts = (1, 2, 7, 64, 65, 331, 2000)
    points = sweep(tmp_path, *SMALL, "-vary", "partition=work,rows",
                   "-vary", "ranks=" + ",".join(map(str, counts)))
    for point in points:
        assert work(point, "flops") == pytest.approx(work(points[0], "flops"), rel=1e-9)
        assert work(point, "host_flops") == pytest.approx(work(point, "flops"), rel=1e-9)
        assert work(point, "host_bytes") >= 0.9 * work(points[0], "host_bytes")


def test_weak_scaling_grows_the_grid_and_sends_its_planes(tmp_path):
    one, eight = sweep(tmp_path, "-problem", "poisson3d:8", "-partition", "rows",
                       "-scaling", "weak", "-vary", "ranks=1,8")
    assert (eight["rows"], eight["iterations"]) == (16 ** 3, one["iterations"])
    assert work(eight, "network_bytes") == work(one, "halos") * 7 * 2 * 8 * 16 ** 2


def multiply_halo_seconds(point):
    """With so fast a host, nothing is hidden."""
    multiply = point["modelled"]["phases"]["multiply"]
    return multiply["seconds"]["network"] / multiply["work"]["halos"] * point["ranks"]


FAST_HOST = ("-dia_host_flop_rate", 1e6, "-dia_host_cache_bandwidth", 1e6, "-dia_host_cores", 1)


@needs_simgrid
def test_simgrid_makes_messages_share_an_uplink(tmp_path):
    # Each of 8 ranks trades its 100 rows with the rank that is 4 further on, on the other switch.
    matrix = sp.diags([-1, 3, -1], [-400, 0, 400], shape=(800, 800))
    narrow, wide = sweep(
        tmp_path, "-matrix", save_matrix(tmp_path / "a.mtx", matrix), "-ranks", 8, *FAST_HOST,
        "-dia_network_switch_nodes", 4, "-dia_network_bandwidth", 0.001,
        "-vary", "network_uplinks=1,4")
    assert narrow["network"] == "simgrid"
    assert multiply_halo_seconds(narrow) == pytest.approx(3e-6 + 4 * 800 / 1e6, rel=1e-3)
    assert multiply_halo_seconds(wide) == pytest.approx(3e-6 + 800 / 1e6, rel=1e-3)


@needs_simgrid
def test_a_users_platform_replaces_the_tree(tmp_path):
    (tmp_path / "pair.xml").write_text("""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1"><zone id="pair" routing="Full">
<host id="a" speed="1Gf"/><host id="b" speed="1Gf"/>
<link id="wire" bandwidth="1MBps" latency="1ms"/>
<route src="a" dst="b"><link_ctn id="wire"/></route></zone></platform>""")
    two, three = sweep(tmp_path, *SMALL, *FAST_HOST, "-platform", "pair.xml", "-vary", "ranks=2,3")
    assert multiply_halo_seconds(two) == pytest.approx(1e-3 + 2 * 8 * 144 / 1e6, rel=1e-3)
    assert "2 hosts" in three["remark"] and "modelled" not in three
    (tmp_path / "pair.xml").write_text("<platform")
    run(tmp_path, "sweep", *SMALL, "-platform", "pair.xml", "-vary", "ranks=2").assert_failed(
        2, "-platform pair.xml")


def test_without_simgrid_a_formula_prices_the_messages_and_says_so(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    shutil.copy(BIN / "diasolve", tmp_path / "bin")
    monkeypatch.setattr("harness.BIN", tmp_path / "bin")
    point, = sweep(tmp_path, *SMALL, *FAST_HOST, "-vary", "ranks=2")
    assert point["network"] == "formula" and "without SimGrid" in point["remark"]
    assert multiply_halo_seconds(point) == pytest.approx(1.5e-6 + 8 * 144 / 12.5e9, rel=1e-3)


@pytest.mark.parametrize("arguments, word", [
    ((), "-vary NAME"), (("-vary", "cores"), "NAME=A,B"),
    (("-vary", "ranks=1,,2"), "needs a value"),
    (("-vary", "ddr_bandwidth=1"), "-dia_device"), (("-vary", "device=host,mlu"), "mlu270"),
    (("-vary", "cores=1", "-vary", "host_cores=2"), "twice"), (("-vary", "device=gpu"), "real"),
    (("-vary", "ranks=2", "-pc_type", "sor"), "jacobi or none"),
    (("-vary", "cores=1", "-output", "a.csv"), ".h5"),
    (("-vary", "cores=1", "-ksp_gmres_restrat", 3), "restrat")])
def test_a_bad_sweep_gets_one_message(tmp_path, arguments, word):
    run(tmp_path, "sweep", "-problem", "poisson2d:6", *arguments).assert_failed(2, word)
    assert not list(tmp_path.iterdir())


def test_a_machine_file_may_not_name_a_machine_twice(tmp_path):
    (tmp_path / "m.json").write_text('{"host": {"flop_rate": 1}, "host": {"cores": 4}}')
    run(tmp_path, "solve", *SMALL, "-dia_machine", "m.json").assert_failed(2, "host", "twice")
