"""Times reading a million claim transactions, against pandas parsing the file and its dates.

    python benchmarks/reading.py [ROWS]

Each timing is the least CPU time of three fresh processes, imports left out.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

STYLES = {
    "ISO dates, plain amounts": ("%Y-%m-%d", "{:.2f}"),
    "day-first dates, amounts like $1,234.50": ("%d/%m/%Y", "${:,.2f}"),
}
PANDAS = "pd.read_csv(path, parse_dates=['loss_date', 'transaction_date'], date_format=dates)"
RUNOFF = "print(read(path).latest()['paid'])"
TIMER = """
import resource, sys, time
import pandas as pd
from runoff import read
path, dates = sys.argv[1:]
start = time.process_time()
{}
print(time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
"""


def write_transactions(path: Path, rows: int, dates: str, amounts: str) -> float:
    """Returns their total."""
    random = np.random.default_rng(1)
    days = pd.date_range("2004-01-01", "2023-12-31").strftime(dates).to_numpy()
    loss = random.integers(0, len(days), rows)
    paid = loss + (random.random(rows) ** 3 * (len(days) - loss)).astype(int)
    values = random.lognormal(7, 1.5, rows).round(2)
    columns = {
        "claim_id": [f"C{number}" for number in random.integers(0, rows // 3, rows)],
        "loss_date": days[loss],
        "transaction_date": days[paid],
        "amount_paid": [amounts.format(value) for value in values],
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    return float(values.sum())


def measure(statement: str, path: Path, dates: str) -> list[float]:
    command = [sys.executable, "-c", TIMER.format(statement), str(path), dates]
    runs = [list(map(float, subprocess.check_output(command).split())) for _ in range(3)]
    return min(runs, key=lambda run: run[-2])


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    for style, (dates, amounts) in STYLES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "transactions.csv"
            expected = write_transactions(path, rows, dates, amounts)
            baseline, _ = measure(PANDAS, path, dates)
            total, seconds, megabytes = measure(RUNOFF, path, dates)
        if abs(total - expected) > 0.01:
            sys.exit(f"{style}: read a total of {total:,.2f}, not {expected:,.2f}")
        print(
            f"{style}: pandas {baseline:.2f} s, runoff {seconds:.2f} s "
            f"({seconds / baseline:.2f} times), peak memory {megabytes:.0f} MB"
        )


if __name__ == "__main__":
    main()
