"""The manual against the program."""

import os
import re
import subprocess

import pytest

from harness import BIN, MPIEXEC, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


# .ci/readme runs the README's, before any of the tests' packages is installed.
@pytest.mark.parametrize("page", ["docs/solving.md", "docs/time-domain.md", "docs/files.md",
                                  "docs/devices/simulation.md", "docs/devices/account.md",
                                  "docs/devices/sweep.md"])
def test_the_commands_on_a_page_run_in_order(tmp_path, page):
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    commands = [line for block in blocks for line in block.splitlines() if "diasolve " in line]
    assert len(commands) >= 2
    (tmp_path / "build").mkdir()
    (tmp_path / "build" / "bin").symlink_to(BIN)
    for command in commands:
        done = subprocess.run(
            re.sub(r"^mpirun", MPIEXEC, command), shell=True, cwd=tmp_path, capture_output=True,
            text=True, env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}, timeout=120)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize("command", ["solve", "evolve", "multiply"])
def test_every_option_is_in_the_manual(tmp_path, command):
    options = re.findall(r"^  (-\w+)", run(tmp_path, command, "--help").out, re.MULTILINE)
    described = re.findall(r"`(-\w+)", (ROOT / "docs" / "options.md").read_text())
    assert len(options) > 10 and set(options) <= set(described)


def anchors(page):
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for target, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose):
            linked = page.parent / target if target else page
            assert linked.exists() and (not anchor or anchor in anchors(linked)), (page, target)
    assert all(f"({page.relative_to(ROOT)})" in PAGES[0].read_text() for page in PAGES[1:])
