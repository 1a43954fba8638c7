"""What a report costs beside its fit: `python benchmarks/reports.py DATA_FOLDER`."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory


def measured(*words: object) -> tuple[float, float]:
    """CPU seconds and peak megabytes of one command."""
    command = [sys.executable, "-m", "runoff.cli.main", *map(str, words)]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, 3):
        raise SystemExit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(folder: Path) -> None:
    data = [folder / "meyers_200_cells.csv", "--as-of", 1997, "--jobs", 1]
    one = [*data, "--where", "line=comauto", "--where", "company=353"]
    cases = {
        "`standard`, one triangle": ["standard", *one],
        "`mack`, one triangle": ["mack", *one],
        "`mack`, 200 segments": ["mack", *data, "--by", "line,company"],
    }
    measured("fit", "standard", *one)  # so that no figure includes a compile
    print("| run | `fit --out`, CPU s | page, CPU s | workbook, CPU s | peak MB | page, kB |")
    print("|---|---|---|---|---|---|")
    for name, words in cases.items():
        with TemporaryDirectory() as scratch:
            run, page, book = (Path(scratch, each) for each in ("run", "a.html", "a.xlsx"))
            fit, _ = measured("fit", *words, "--out", run)
            costs = [measured("report", run, "--out", path) for path in (page, book)]
            times = " | ".join(f"{seconds:.2f}" for seconds in (fit, *(each for each, _ in costs)))
            peak, size = max(each for _, each in costs), page.stat().st_size / 1000
            print(f"| {name} | {times} | {peak:.0f} | {size:.0f} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
