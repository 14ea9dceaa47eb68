"""Runs cut off at any write, writes that fail, and checkpoints damaged on the disk."""

import itertools
import os
import resource

import h5py
import numpy as np
import pytest

from faults import assert_log_is_whole, contents, copy_of, every_state, read_whole, with_faults
from harness import poisson, relative_residual, run, succeed

# Takes 6 iterations.
SHORT = ["solve", "-problem", "poisson2d:5x4"]
SOLVE = ["solve", "-problem", "poisson2d:12"]


def without_partial_bytes(folder):
    return {name: name.endswith(".partial") or data for name, data in contents(folder).items()}


def test_the_folder_after_every_write_resumes_to_the_same_bits(tmp_path):
    whole, states = every_state(tmp_path, *SHORT, "-checkpoint_every", 2)
    x = whole.dataset("x")
    assert relative_residual(poisson(5, 4), x) <= 1e-8
    residuals = whole.dataset("log/residual")
    starts = set()
    # A run never reads a partial file, so the first and the last form of each stand for the rest.
    alike = [list(group) for _, group in itertools.groupby(states, without_partial_bytes)]
    for state in sorted({group[end] for group in alike for end in (0, -1)}):
        for path in state.glob("*.h5"):
            stored = read_whole(path)
            reached = residuals[stored["log/iteration"][-1]]
            assert relative_residual(poisson(5, 4), stored["x"]) == pytest.approx(
                reached, abs=1e-12
            )
        done = succeed(state, *SHORT, "-resume")
        assert done.dataset("x").tobytes() == x.tobytes()
        assert_log_is_whole(done)
        assert sorted(os.listdir(state)) == ["diasolve.h5", "diasolve.log.csv", "diasolve.xdmf"]
        starts.add(done.summary["resumed_from"])
    assert starts == {0, 2, 4, 6} and len(states) > 50


@pytest.mark.parametrize("lasts", [False, True], ids=["once", "full_disk"])
def test_a_write_that_fails_at_any_call_loses_nothing(tmp_path, lasts):
    earlier, folder = tmp_path / "earlier", tmp_path / "run"
    earlier.mkdir()
    run(earlier, *SHORT, "-ksp_max_it", 2).assert_failed(3)
    before = contents(earlier)
    exact = np.linalg.solve(poisson(5, 4).toarray(), np.ones(20))
    arguments = [*SHORT, "-resume", "-checkpoint_every", 4]
    copy_of(earlier, tmp_path / "watched")
    calls = len(every_state(tmp_path, *arguments)[1])
    failures = 0
    # A full disk is tried at fewer calls, since the first failure ends the run either way.
    for call in range(1, calls + 1, 7 if lasts else 1):
        copy_of(earlier, folder)
        done = run(
            folder, *arguments, env=with_faults(folder, at=call, **({"lasts": 1} if lasts else {}))
        )
        if done.code == 0:
            # The sync of a folder may fail unnoticed, and the last calls counted only remove files.
            assert done.dataset("x") == pytest.approx(exact)
            continue
        failures += 1
        done.assert_failed(4, "No space left")
        after = contents(folder)
        assert after["diasolve.h5"] == before["diasolve.h5"]
        assert before["diasolve.checkpoint.h5"] in after.values()
        if len(after) > len(before):
            assert read_whole(folder / "diasolve.checkpoint.h5")["log/iteration"][-1] == 4
        elif not lasts:
            assert after == before
        assert not [name for name in after if name.endswith((".partial", ".lock", ".earlier"))]
    assert failures >= (calls - 10) // (7 if lasts else 1) > 4


@pytest.mark.parametrize("mode, ranks", [("serial", 1), ("serial", 3), ("collective", 3)])
def test_a_disk_that_fills_under_mpi_gives_one_message(tmp_path, mode, ranks):
    succeed(tmp_path, *SHORT)
    before = contents(tmp_path)
    for call in 1, 3, 12, 25:
        run(
            tmp_path,
            *SOLVE,
            "-io_mode",
            mode,
            ranks=ranks,
            env=with_faults(tmp_path, at=call, lasts=1),
        ).assert_failed(4, "could not write")
        assert contents(tmp_path) == before


def test_a_size_limit_gives_exit_4(tmp_path):
    succeed(tmp_path, *SHORT)
    before = contents(tmp_path)
    # MPI keeps files of its own, of some megabytes.
    limit = 9 << 20
    done = run(
        tmp_path,
        "multiply",
        "-problem",
        "poisson2d:1100",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    done.assert_failed(4, "File too large")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("output", ["absent/run.h5", "file/run.h5", "folder"])
def test_the_folder_is_tried_before_anything_is_read(tmp_path, output):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    run(tmp_path, "solve", "-matrix", "missing.mtx", "-output", output, ranks=2).assert_failed(
        4, output
    )


@pytest.fixture(scope="module")
def unfinished(tmp_path_factory):
    """A folder with checkpoints at 8 and 10, and the x that the solve ends with."""
    folder = tmp_path_factory.mktemp("unfinished")
    x = succeed(folder, *SOLVE).dataset("x")
    run(folder, *SOLVE, "-checkpoint_every", 8, "-ksp_max_it", 10).assert_failed(3)
    return folder, x


def flip(path, offset, bit):
    damaged = bytearray(path.read_bytes())
    damaged[offset] ^= 1 << bit
    path.write_bytes(damaged)


def parts_of(path):
    """A byte range for the superblock, and for each object's header and values."""
    parts = {"superblock": (0, 48)}

    def note(name, item):
        header = h5py.h5o.get_info(item.id).addr
        parts[f"header of {name}"] = (header, header + 60)
        if isinstance(item, h5py.Dataset):
            parts[name] = (item.id.get_offset(), item.id.get_offset() + item.id.get_storage_size())

    with h5py.File(path) as file:
        note("/", file["/"])
        file.visititems(note)
    return parts


def test_a_flipped_bit_in_any_part_is_noticed(tmp_path, unfinished):
    source, x = unfinished
    random = np.random.default_rng(11)
    parts = parts_of(source / "diasolve.checkpoint.h5")
    assert {"x", "restart/p", "restart/record", "log/residual", "header of restart"} <= parts.keys()
    for part, (first, last) in parts.items():
        folder = copy_of(source, tmp_path / "run")
        flip(folder / "diasolve.checkpoint.h5", random.integers(first, last), random.integers(8))
        done = succeed(folder, *SOLVE, "-resume", ranks=3 if part == "restart/p" else 1)
        assert done.summary["resumed_from"] == 8, part
        assert done.err.count("warning") == 1 and "previous checkpoint" in done.err
        assert done.dataset("x") == pytest.approx(x, rel=1e-9 if part == "restart/p" else 0, abs=0)
        assert_log_is_whole(done)


def test_a_truncated_checkpoint_never_pushes_out_the_sound_one(tmp_path, unfinished):
    folder = copy_of(unfinished[0], tmp_path / "run")
    latest, previous = folder / "diasolve.checkpoint.h5", folder / "diasolve.checkpoint.previous.h5"
    os.truncate(latest, latest.stat().st_size - 1)
    sound = previous.read_bytes()
    run(folder, *SOLVE, "-resume", "-ksp_max_it", 9).assert_failed(3)
    assert previous.read_bytes() == sound and read_whole(latest)["log/iteration"][-1] == 9


def test_with_no_sound_checkpoint_nothing_is_deleted(tmp_path, unfinished):
    folder = copy_of(unfinished[0], tmp_path / "run")
    os.truncate(folder / "diasolve.checkpoint.h5", 0)
    os.truncate(folder / "diasolve.checkpoint.previous.h5", 3000)
    before = contents(folder)
    run(folder, *SOLVE, "-resume", ranks=3).assert_failed(2, "no checkpoint is sound")
    assert contents(folder) == before
