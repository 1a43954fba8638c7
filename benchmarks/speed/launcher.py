"""Runs a command, and writes what it cost to a file: `launcher.py FILE COMMAND...`.

On Linux a process starts with its parent's peak memory, so this small one stands between.
"""

import json
import os
import sys
import time

report, *command = sys.argv[1:]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
megabytes = usage.ru_maxrss / 1024 ** (2 if sys.platform == "darwin" else 1)
with open(report, "w") as file:
    json.dump([wall, cpu, megabytes], file)
sys.exit(os.waitstatus_to_exitcode(status))
