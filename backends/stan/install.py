"""A script that installs conda-forge's CmdStan and its C++ compiler: `install.py SPEC FOLDER`.

It has a process to itself, which Ctrl-C can stop and a notebook's event loop cannot disturb.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve
from rattler.shell import ActivationVariables, Shell, activate

# Activation's compiler flags are for building conda packages, and break at a space in the path.
_NEEDED_VARIABLES = ("PATH", "CC", "CXX", "SDKROOT", "MACOSX_DEPLOYMENT_TARGET")


async def _download(spec: str, prefix: Path) -> None:
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)


def _escape_spaces(prefix: Path) -> None:
    """GCC's list of link options names the folder without quotes."""
    for specs in prefix.glob("lib/gcc/*/*/specs"):
        escaped = specs.read_bytes().replace(bytes(prefix), bytes(prefix).replace(b" ", b"\\ "))
        specs.unlink()  # It may be a hard link into rattler's store.
        specs.write_bytes(escaped)


def _activated_variables(prefix: Path) -> dict[str, str]:
    windows = os.name == "nt"
    shell, script = (Shell.cmd_exe, "activate.bat") if windows else (Shell.bash, "activate.sh")
    activation = activate(prefix, ActivationVariables(), shell).script
    dump = "import json, os; print(json.dumps(dict(os.environ)))"
    (prefix / script).write_text(f'{activation}\n"{sys.executable}" -c "{dump}"\n')
    command = ["cmd", "/c", script] if windows else ["bash", script]
    printed = subprocess.run(command, cwd=prefix, capture_output=True, text=True, check=True).stdout
    variables = json.loads(printed.splitlines()[-1])
    own_folders = (part for part in variables["PATH"].split(os.pathsep) if str(prefix) in part)
    variables["PATH"] = os.pathsep.join(own_folders)
    return {name: variables[name] for name in _NEEDED_VARIABLES if name in variables}


def main(spec: str, prefix: Path) -> None:
    try:
        asyncio.run(_download(spec, prefix))
    except Exception as error:  # rattler's errors share no narrower class
        sys.exit(str(error))
    _escape_spaces(prefix)
    (prefix / "variables.json").write_text(json.dumps(_activated_variables(prefix)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
