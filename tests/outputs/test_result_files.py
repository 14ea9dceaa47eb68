"""Which files a run leaves, in which format, and whose files it may replace."""

import os
import signal
import threading
import xml.etree.ElementTree

import numpy as np
import pytest
import scipy.io

from faults import contents, copy_of, every_state, read_whole, start, wait_until, with_faults
from harness import poisson, run, save_vector, succeed

SOLVE = ["solve", "-problem", "poisson2d:5x4"]
EVOLVE = ["evolve", "-problem", "heat2d:4", "-ts_dt", 0.01, "-ts_max_time", 0.03]
ENDLESS = ["evolve", "-problem", "wave2d:8", "-ts_max_time", 1e9]
READERS = {"csv": lambda path: np.loadtxt(path, delimiter=","), "txt": np.loadtxt,
           "mtx": lambda path: scipy.io.mmread(str(path)), "npy": np.load}


@pytest.mark.parametrize("ending", READERS)
def test_a_table_holds_every_bit_in_the_users_order_and_reads_back(tmp_path, ending):
    # The first x counts 1, 2, 3, as row numbers would.
    x = np.column_stack([np.arange(1.0, 21), np.random.default_rng(1).normal(size=20)])
    save_vector(tmp_path / "b", poisson(5, 4) @ x)
    (tmp_path / "x.h5").write_text("someone else's")
    name = f"x.{ending}"
    solve = [*SOLVE, "-rhs", "b", "-reorder", "rcm"]
    done = succeed(tmp_path, *solve, "-output", name, ranks=3 if ending == "csv" else 1)
    table = READERS[ending](tmp_path / name)
    assert table == pytest.approx(x, abs=1e-6)
    assert np.array_equal(table.T, done.dataset("x", name + ".result.h5"))
    assert (tmp_path / "x.h5").read_text() == "someone else's"
    assert succeed(tmp_path, *solve, "-guess", name).summary["iterations"] == 0


def test_a_table_of_a_product_and_of_a_time_series(tmp_path):
    succeed(tmp_path, "multiply", *SOLVE[1:], "-output", "y.npy")
    assert np.array_equal(np.load(tmp_path / "y.npy"), poisson(5, 4) @ np.ones(20))
    done = succeed(tmp_path, *EVOLVE, "-probe", "5,6", "-output", "y.csv")
    time, y = (done.dataset(name, "y.csv.result.h5") for name in ("time", "y"))
    assert (tmp_path / "y.csv").read_text().startswith("# time,x[5],x[6]\n")
    assert np.array_equal(READERS["csv"](tmp_path / "y.csv"), np.column_stack([time, y]))


def test_a_run_into_a_table_resumes(tmp_path):
    solve = [*SOLVE, "-output", "x.txt", "-resume"]
    run(tmp_path, *solve, "-ksp_max_it", 2).assert_failed(3)
    assert succeed(tmp_path, *solve).summary["resumed_from"] == 2
    (tmp_path / "x.txt").unlink()
    assert "already" in succeed(tmp_path, *solve).err
    assert poisson(5, 4) @ np.loadtxt(tmp_path / "x.txt") == pytest.approx(np.ones(20))
    run(tmp_path, *SOLVE, "-rhs", "x.txt", "-output", "x.txt").assert_failed(2, "would replace")


def test_a_result_without_a_name_is_never_overwritten(tmp_path):
    succeed(tmp_path, *EVOLVE)
    first = contents(tmp_path)
    run(tmp_path, "solve", "-matrix", "missing").assert_failed(2)
    assert contents(tmp_path) == first

    unfinished = run(tmp_path, *SOLVE, "-ksp_max_it", 2, ranks=2)
    assert unfinished.code == 3 and unfinished.err.count("diasolve-1.h5") == 1
    succeed(tmp_path, *SOLVE, "-resume")
    after = contents(tmp_path)
    assert after.pop("diasolve-1.h5") == first["diasolve.h5"]
    assert after.pop("diasolve-1.log.csv") == first["diasolve.log.csv"]
    assert after.pop("diasolve-1.xdmf") == first["diasolve.xdmf"].replace(b"ve.h5", b"ve-1.h5")
    assert sorted(after) == ["diasolve.h5", "diasolve.log.csv", "diasolve.xdmf"]

    # A checkpoint of another run of the same system is no licence to replace this result.
    run(tmp_path, *SOLVE, "-ksp_max_it", 2, "-output", "other.h5").assert_failed(3)
    (tmp_path / "other.checkpoint.h5").rename(tmp_path / "diasolve.checkpoint.h5")
    succeed(tmp_path, *SOLVE, "-resume")
    assert (tmp_path / "diasolve-2.h5").read_bytes() == after["diasolve.h5"]
    assert "moved" not in succeed(tmp_path, *SOLVE, "-output", "diasolve.h5").err


def test_a_write_that_fails_while_the_earlier_result_is_moved_moves_nothing(tmp_path):
    folder = tmp_path / "watched"
    folder.mkdir()
    succeed(folder, *EVOLVE)
    earlier = copy_of(folder, tmp_path / "earlier")
    states = every_state(tmp_path, *SOLVE)[1]
    first = next(n for n, state in enumerate(states) if list(state.glob("diasolve-1.*")))
    last = next(n for n, state in enumerate(states) if (state / "diasolve-1.h5").exists()
                and (state / "diasolve.h5").exists())
    for call in range(first, last + 1):
        copy_of(earlier, folder)
        done = run(folder, *SOLVE, env=with_faults(folder, at=call))
        if done.code != 0:
            done.assert_failed(4, "No space left")
            assert contents(folder) == contents(earlier), call
        assert contents(earlier)["diasolve.h5"] in contents(folder).values()
    assert last - first >= 6


def test_the_xdmf_reaches_a_result_whose_name_it_cannot_hold(tmp_path):
    succeed(tmp_path, *EVOLVE, "-snapshot_every", 2, "-output", "at 12:30|a.h5")
    items = xml.etree.ElementTree.parse(tmp_path / "at 12:30|a.xdmf").findall(".//*[@Format='HDF']")
    # As the Xdmf3 library takes them apart: FILE:DATASET|START:STRIDE:COUNT:SIZE
    places = [item.text.split("|")[0].split(":") for item in items]
    assert [dataset for _, dataset in places] == ["/snapshots"] * 4 + ["/x"]
    assert all((tmp_path / file).samefile(tmp_path / "at 12:30|a.h5") for file, _ in places)
    assert items[2].text.split("|")[1] == "1 0:1 1:1 16:2 16"


def test_without_locks_a_live_job_keeps_its_output_and_a_dead_one_does_not(tmp_path, monkeypatch):
    for name, value in with_faults(tmp_path, locks=37).items():
        monkeypatch.setenv(name, value)
    job = start(tmp_path, *ENDLESS, "-checkpoint_every", 1000)
    try:
        wait_until((tmp_path / "diasolve.checkpoint.previous.h5").exists, job)
        job.send_signal(signal.SIGSTOP)
        run(tmp_path, *SOLVE).assert_failed(2, "another job")
    finally:
        job.kill()
        job.communicate()
    done = succeed(tmp_path, *ENDLESS[:3], "-ts_max_time", 1, "-resume", env={"FAULT_LOCKS": "524"})
    assert done.summary["resumed_from"] >= 1000
    product = succeed(tmp_path, "multiply", "-problem", "poisson2d:8", "-vector", "diasolve.h5",
                      "-output", "y.h5", env={"FAULT_LOCKS": "524"})
    x = read_whole(tmp_path / "diasolve.h5")["x"]
    assert product.dataset("y", "y.h5") == pytest.approx(poisson(8, 8) @ x)


def test_without_locks_a_job_on_another_machine_holds_on_until_it_falls_silent(tmp_path):
    lock, silent = tmp_path / "diasolve.lock", threading.Event()
    lock.write_text("elsewhere 1\n")

    def beat():
        while not silent.wait(0.2):
            os.utime(lock)

    threading.Thread(target=beat, daemon=True).start()
    no_locks = with_faults(tmp_path, locks=38)
    run(tmp_path, *SOLVE, env=no_locks).assert_failed(2, "another job")
    silent.set()
    succeed(tmp_path, *SOLVE, env=no_locks)
    assert not lock.exists()
