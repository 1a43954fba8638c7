"""runoff against the peer and its own targets, on Meyers' triangles."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from .measuring import RUNOFF, Command, Cost, empty_cache, measure, median_of
from .page import Rows, table
from .peer import VERSION, Peer

_HEADER = ("measure", "runoff", "against", "result", "target", "met")
_MODEL = "changing_settlement"
_FEW = 20


class Comparison:
    def __init__(self, cells: Path, count: int, scratch: Path, peer_home: Path) -> None:
        self._cells, self._scratch, self._count = pd.read_csv(cells), scratch, count
        self._one, self._all = self._sample(1), self._sample(count)
        self._peer = Peer(peer_home, self._one)
        for backend in ("pymc", "stan"):
            measure(_fit(self._one, "--backend", backend))

    def _sample(self, count: int) -> Path:
        """A file of so many triangles, evenly spaced."""
        number = self._cells.groupby(["line", "company"]).ngroup()
        chosen = np.arange(count) * (number.max() + 1) // count
        path = self._scratch / f"{count}.csv"
        self._cells[number.isin(chosen)].to_csv(path, index=False)
        return path

    def efficiency(self, count: int) -> str:
        """The peer has one core, while runoff's commands take turns on another."""
        cells = self._sample(count)
        with ThreadPoolExecutor(1) as beside:
            pending = beside.submit(self._peer.fit, cells, "stan")
            ours = {
                name: measure(_book(cells, "--jobs", 1, "--backend", name.lower()))
                for name in ("PyMC", "Stan")
            }
            peer = pending.result()
        theirs = sum(fit["min_ess_bulk"] for fit in peer.document) / peer.cpu
        sound = sum(
            fit["max_rhat"] <= 1.01 and fit["min_ess_bulk"] >= 400 and fit["divergences"] <= 8
            for fit in peer.document
        )
        rows: Rows = []
        for (name, cost), target in zip(ours.items(), (10, 4), strict=True):
            rate = sum(fit["min_ess_bulk"] for fit in _diagnostics(cost)) / cost.cpu
            rows.append(
                (
                    f"ESS a CPU second, {name}",
                    f"{rate:,.0f} ({cost.cpu:.0f} s, {_converged(cost)} converged)",
                    f"peer's Stan: {theirs:,.0f} ({peer.cpu:.0f} s, {sound} converged)",
                    *_at_least(rate / theirs, target),
                )
            )
        spacing = ", evenly spaced through the file," * (count < 200)
        opening = f"Both sides fitted the same {count} triangles{spacing} with `ibnr` at {VERSION}."
        return f"{opening}\n\n{table(_HEADER, rows)}"

    def agreement(self) -> str:
        script = Path(__file__).with_name("careful_fit.py")
        usual, long = np.array(measure([sys.executable, "-P", script, self._all]).document)
        errors = (usual[:, 0] - long[:, 0]) / np.hypot(usual[:, 1], long[:, 1])
        gaps = np.abs(usual[:, 0] / long[:, 0] - 1)
        return (
            f"Over {self._count} triangles, the mean total ultimates differ by a median of "
            f"{np.median(gaps):.2%}.\nIn Monte Carlo standard errors, the differences have a root "
            f"mean square of {np.sqrt(np.mean(errors**2)):.2f}, where chance alone gives 1,\n"
            f"and the largest is {abs(errors).max():.1f}."
        )

    def waits(self) -> str:
        return table(_HEADER, [*self._one_fit(), *_start_up(), *self._workers(), *self._cold()])

    def _one_fit(self) -> Rows:
        peer = {name: self._peer.fit(self._one, name.lower()) for name in ("PyMC", "Stan")}
        ours = {name: median_of(3, _fit(self._one, "--backend", name.lower())) for name in peer}
        rows: Rows = []
        for name, other, most in (
            ("PyMC", "PyMC", 0.5),
            ("Stan", "Stan", 0.5),
            ("PyMC", "Stan", 1),
        ):
            ess = ours[name].document["diagnostics"]["min_ess_bulk"]
            theirs = peer[other].document[0]["min_ess_bulk"]
            result, target, met = _at_most(ours[name].wall / peer[other].wall, most)
            rows.append(
                (
                    f"one `fit`, {name}",
                    f"{ours[name].wall:.1f} s, ESS {ess:,.0f}",
                    f"peer's {other}: {peer[other].wall:.1f} s, ESS {theirs:,.0f}",
                    result,
                    f"{target}, no less ESS",
                    met and ess >= theirs,
                )
            )
        return rows

    def _workers(self) -> Rows:
        one, two = (measure(_book(self._all, "--jobs", jobs)) for jobs in (1, 2))
        few = measure(_book(self._sample(_FEW), "--jobs", 2))
        same = _numbers(one) == _numbers(two)
        result, target, met = _at_least(one.wall / two.wall, 1.7)
        again = sum(fit["attempts"] > 1 for fit in _diagnostics(one))
        return [
            (
                "fits that converge, PyMC",
                f"{again} needed more than one attempt",
                "",
                f"{_converged(one)} of {self._count}",
                f"at least {0.99 * self._count:g}",
                _converged(one) >= 0.99 * self._count,
            ),
            (
                f"`--jobs 2`, {self._count} segments",
                f"{two.wall:.1f} s",
                f"`--jobs 1`: {one.wall:.1f} s",
                f"{result}, {'identical' if same else 'different'} numbers",
                f"{target}, identical",
                met and same,
            ),
            (
                f"peak memory of any process, {self._count} segments",
                f"{two.megabytes:.0f} MB",
                f"{_FEW} segments: {few.megabytes:.0f} MB",
                f"{two.megabytes / few.megabytes:.2f}x",
                "under 1 GB, and flat (at most 1.2x)",
                two.megabytes < min(1000, 1.2 * few.megabytes),
            ),
        ]

    def _cold(self) -> Rows:
        self._peer.forget_stan_program()
        peer = self._peer.fit(self._one, "stan").wall
        rows: Rows = []
        for name in ("PyMC", "Stan"):
            with empty_cache() as variables:
                wall = measure(_fit(self._one, "--backend", name.lower()), variables).wall
            against = f"peer's Stan: {peer:.1f} s"
            rows.append(
                (f"cold `fit`, {name}", f"{wall:.1f} s", against, f"{wall / peer:.2f}x", "", "")
            )
        return rows


def _start_up() -> Rows:
    floor = median_of(5, [sys.executable, "-c", "import lark, jinja2, click"]).wall
    commands = [["compile", _MODEL, "--to", name] for name in ("pymc", "stan")]
    rows: Rows = []
    for command in (*commands, ["check", _MODEL], ["--help"]):
        wall = median_of(5, [RUNOFF, *command]).wall
        name = " ".join(word for word in command if word != _MODEL)
        against = f"importing lark, jinja2 and click: {floor:.2f} s"
        rows.append((f"`{name}`", f"{wall:.2f} s", against, *_at_most(wall / floor, 3)))
    return rows


def _fit(cells: Path, *flags: str | int) -> Command:
    return [RUNOFF, "fit", _MODEL, cells, "--as-of", 1997, "--json", *flags]


def _book(cells: Path, *flags: str | int) -> Command:
    return _fit(cells, "--by", "line,company", *flags)


def _diagnostics(book: Cost) -> list[dict]:
    return [each["diagnostics"] for each in book.document["segments"] if "error" not in each]


def _converged(book: Cost) -> int:
    return sum(fit["converged"] for fit in _diagnostics(book))


def _numbers(book: Cost) -> list[dict]:
    return [each | {"seconds": None} for each in book.document["segments"]]


def _at_least(ratio: float, target: float) -> tuple[str, str, bool]:
    return f"{ratio:.2f}x", f"at least {target}x", ratio >= target


def _at_most(ratio: float, target: float) -> tuple[str, str, bool]:
    return f"{ratio:.2f}x", f"at most {target}x", ratio <= target
