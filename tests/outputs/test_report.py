"""`diasolve report`, read back as HTML. check_in_browser.py shows the same pages to a browser."""

import base64
import os
import re
import shutil
import sys
from html.parser import HTMLParser
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import sample_results
from harness import ROOT, run, save_matrix, save_vector, succeed
from sample_results import ODD_NAME

sys.path.insert(0, str(ROOT / "solver" / "python" / "diasolve"))

from report.drawing import envelope  # noqa: E402
from report.main import draw  # noqa: E402
from report.progress import passes_of  # noqa: E402
from report.result import read_result  # noqa: E402
from report.simulated import usages  # noqa: E402


class Page(HTMLParser):
    """Checks that a page stands alone, and keeps its text and what each chart says."""

    def __init__(self, source):
        super().__init__()
        self.text, self.charts = "", {}
        self.feed(source.decode())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        assert tag != "script" and not any(name.startswith("on") for name in given)
        assert all(given[name].startswith("data:") for name in ("src", "href") if name in given)
        if tag == "img":
            svg = base64.b64decode(given["src"].partition(",")[2])
            ElementTree.fromstring(svg)
            # Matplotlib puts each label in a comment beside its outline.
            self.charts[given["alt"]] = re.findall("<!-- (.*?) -->", svg.decode())

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("results")
    sample_results.make_all(made)
    return made


def page(folder, *names):
    return Page(draw("page.html", [str(folder / f"{name}.h5") for name in names]))


def facts(folder, name):
    with h5py.File(folder / f"{name}.h5") as result:
        return dict(result.attrs)


def test_a_solve_through_the_program_whatever_python_comes_first(folder, tmp_path):
    (tmp_path / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    (tmp_path / "python3").chmod(0o755)
    (tmp_path / "h5py.py").write_text("raise SystemExit(9)")
    path = os.pathsep.join([str(tmp_path), os.path.dirname(sys.executable)])
    assert run(tmp_path, "report", folder / "solve.h5", env={"PATH": path}).code == 0
    shown = Page((tmp_path / "report.html").read_bytes())
    assert f"Converged in {facts(folder, 'solve')['iterations']} iterations" in shown.text
    assert "resumed from iteration 50" in shown.text and "1 resume" in shown.charts["Residual"]
    assert {"-40", "-1", "0", "1", "40"} <= set(shown.charts["Diagonals"])

    lacking = {"DIASOLVE_PYTHON": str(tmp_path / "python3")}
    run(tmp_path, "report", folder / "solve.h5", env=lacking).assert_failed(2, "matplotlib")


def test_a_failed_solve_gives_its_cause_and_mend_and_names_stay_text(folder):
    shown = page(folder, ODD_NAME)
    for words in ("Did not converge after 20 iterations", "the iteration limit of 20 was reached",
                  "Go on with -resume", f"-matrix {ODD_NAME}.mtx", f"{ODD_NAME}.h5"):
        assert words in shown.text


def test_a_solve_that_never_began_and_one_with_nothing_to_do(tmp_path):
    save_matrix(tmp_path / "a.mtx", [[1.0, -1], [-1, 1]])
    (tmp_path / "b.txt").write_text("0\n0\n")
    assert run(tmp_path, "solve", "-matrix", "a.mtx", "-output", "none.h5").code == 3
    succeed(tmp_path, "solve", "-matrix", "a.mtx", "-rhs", "b.txt", "-output", "zero.h5")
    assert "because the matrix is singular" in page(tmp_path, "none").text
    assert "Converged in 0 iterations" in page(tmp_path, "zero").text


def test_a_failure_among_several_right_hand_sides_gives_its_cause(tmp_path):
    save_vector(tmp_path / "b.txt", np.arange(50.0).reshape(25, 2) % 7)
    assert run(tmp_path, "solve", "-problem", "poisson2d:5", "-rhs", "b.txt", "-ksp_max_it", 2,
               "-output", "two.h5").code == 3
    assert "because the iteration limit of 2 was reached" in page(tmp_path, "two").text


def test_ranks_that_joined_at_a_resume_are_timed_over_their_own_iterations(tmp_path):
    arguments = ["solve", "-problem", "poisson2d:40", "-pc_type", "jacobi"]
    assert run(tmp_path, *arguments, "-ksp_max_it", 50).code == 3
    done = succeed(tmp_path, *arguments, "-resume", ranks=2)
    result = read_result(str(tmp_path / "diasolve.h5"))
    for rank in result.devices:
        assert passes_of(result, rank) == pytest.approx(done.summary["iterations"] - 50, abs=2)


def test_a_checkpoint_is_shown_as_unfinished(folder):
    assert "Unfinished: a checkpoint at iteration 50" in page(folder, "checkpoint").text


def test_a_simulated_run_shows_corrections_and_how_busy_each_device_was(folder):
    shown = page(folder, "simulated")
    with h5py.File(folder / "simulated.h5") as result:
        corrections = np.count_nonzero(result["log/event"][...] == 1)
        rank = result["devices/0"]
        compute = rank["figures"].attrs["compute_busy_cycles"] / (16 * rank.attrs["cycles"])
    assert f"{corrections} corrections" in shown.charts["Residual"]
    assert {"How busy mlu270 was", "What the cores of asap3 did", "How busy zcu102 was",
            "Energy of asap3", "By rank"} <= set(shown.charts)
    mlu, _, fpga = usages(read_result(str(folder / "simulated.h5")))
    assert mlu.busy_shares()["compute pipes"] == pytest.approx(compute)
    assert all(0 < share <= 1 for share in fpga.busy_shares().values())


def test_a_simulated_run_has_rooflines_and_a_limit_for_each_phase(folder):
    shown = page(folder, "simulated")
    assert {"Modelled time", "Modelled energy"} <= set(shown.charts)
    assert "memory, 102 GB/s" in shown.charts["Roofline of mlu270"]
    assert {"multiply", "checks", "cache, 50 GB/s"} <= set(shown.charts["Roofline of host"])
    # So small a system is all starts and waits.
    assert re.search(r"multiply\s*the (link's latency|device's launches)", shown.text)
    assert "Modelled time" not in page(folder, "solve").charts


def test_an_evolve_shows_its_outputs_and_its_field(folder):
    shown = page(folder, "evolve")
    assert "in 60 steps" in shown.text and {"x[1176]", "x[1186]"} <= set(shown.charts["Outputs"])
    assert "The step size causes an error of about 1" in shown.text
    assert f"t = {facts(folder, 'evolve')['time']:.4g}" in shown.charts["Field"]


def test_a_comparison_keeps_measured_and_simulated_kernels_apart(folder):
    charts = page(folder, "compare").charts
    for title, devices in (("Measured GFLOPS", {"petsc", "host"}),
                           ("Simulated GFLOPS", {"mlu270", "asap3", "ascend910", "zcu102"})):
        assert {label.split()[0] for label in charts[title] if " " in label} == devices


def test_several_results_share_their_axes(folder):
    shown = page(folder, "solve", ODD_NAME, "simulated", "evolve", "compare")
    assert "5 results, of which 1 failed" in shown.text
    for title, numbers in (("Residual by iteration", "123"), ("Modelled time", "1234"),
                           ("Residual by wall time, on the host", "12"), ("Output y0", "4")):
        assert "".join(label[0] for label in shown.charts[title] if ": " in label) == numbers


def test_a_million_rows_make_a_small_page_and_lose_no_spike(folder):
    source = draw("page.html", [str(folder / "long.h5")])
    assert len(source) < 600_000 and "19,999 corrections" in Page(source).charts["Residual"]
    log = read_result(str(folder / "long.h5")).log
    rows, residuals = envelope(log["iteration"], log["residual"])
    assert rows[residuals.argmax()] == 333_333 and residuals.min() == log["residual"].min()


def test_a_png_name_gives_a_picture(folder):
    assert draw("a.png", [str(folder / "compare.h5")]).startswith(b"\x89PNG")


def test_bad_requests_get_one_message_and_leave_files_alone(folder, tmp_path):
    shutil.copy(folder / "solve.h5", tmp_path / "flipped.h5")
    with h5py.File(tmp_path / "flipped.h5", "r+") as result:
        result["log/residual"][3] *= 2
    (tmp_path / "report.html").write_text("earlier")
    for code, words, arguments in (
            (2, "name a result", []), (2, "did you mean -output", ["a.h5", "-ouput", "b"]),
            (2, "No such file", ["a.h5"]), (2, "not an HDF5 file", ["report.html"]),
            (2, "checksum", ["flipped.h5"]), (2, "not a page", ["a.h5", "-output", "flipped.h5"]),
            (4, "no/a.png", [folder / "compare.h5", "-output", "no/a.png"])):
        run(tmp_path, "report", *arguments).assert_failed(code, words)
    assert (tmp_path / "report.html").read_text() == "earlier"
