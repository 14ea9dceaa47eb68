"""Prints the files that clang-tidy must be given to see all of the project's C++, largest first.

The build compiles a folder's sources as one file, and linting that file reads their headers once.
"""

import json
import re
import subprocess
from pathlib import Path

compiled = {Path(unit["file"])
            for unit in json.loads(Path("build/compile_commands.json").read_text())}
groups = {unit: [Path(name) for name in re.findall(r'#include "(.*)"', unit.read_text())]
          for unit in compiled if unit.suffix == ".cxx"}
grouped = {source.resolve() for sources in groups.values() for source in sources}
for name in subprocess.check_output(["git", "ls-files", "*.cpp"], text=True).split():
    if Path(name).resolve() not in grouped:
        groups[Path(name)] = [Path(name)]
for unit in sorted(groups, key=lambda unit: -sum(file.stat().st_size for file in groups[unit])):
    print(unit)
