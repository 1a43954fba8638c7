"""The steps from a source to a checked table, in order.

`sources` loads cells, `blocks` finds the tables among them, `layouts` makes those one long
table, `matching` names its columns, `cells` and `timeline` type them, `transactions` and
`triangles` make the losses cumulative, and `checks` refuses what no model should see.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from . import transactions, triangles
from .axes import Axis, Periods
from .cells import Amounts, as_text, decimal_mark, is_blank, looks_numeric, parse_amounts, text
from .layouts import Records, gather
from .matching import Matches, header_for, match, select, with_periods_joined
from .names import AMOUNTS, is_loss, meaning, says_cumulative, says_incremental
from .request import ReadOptions, Request
from .sources import load, source_name
from .table import Fault, Table
from .timeline import TimeColumn, Timeline, develop, finest, in_either_order, origin_axis
from .wording import Unreadable, listed, naming, quoted

# Enough faults to find one in every segment, without a message for each of a million rows.
_MAX_FAULTS = 20_000


def read(data: Any, **flags: Any) -> Table:
    """Reads a path, a DataFrame or a chainladder Triangle, with the flags of `runoff read`."""
    return read_table(data, None, ReadOptions(**flags))


def read_table(
    source: Any, request: Request | None = None, options: ReadOptions | None = None
) -> Table:
    """Reads what `request` asks for, or with None whatever is there.

    With `options.by` the table is not checked: split it, and check each segment.
    """
    options = options or ReadOptions()
    source = source.to_frame() if isinstance(source, Table) else source
    with naming(name := source_name(source)):
        whole = read_records(source, request, options)
        table = replace(_Reader(whole, request, options).table(), source=name)
    if options.as_of is not None:
        table = table.as_of(options.as_of, request.known if request else ())
        table = table.noting(f"Left out everything valued after {options.as_of}.")
    return table if options.by else table.checked(request)


def read_records(source: Any, request: Request | None, options: ReadOptions) -> Records:
    wanted = {*options.col.values(), *options.where, *options.by}
    triangle = None
    if request:
        wanted |= {*request.dims, *request.optional_dims, *(c.name for c in request.columns)}
        triangle = "lag" in (*request.dims, *request.optional_dims)
    return with_periods_joined(gather(load(source, tuple(options.sheet)), wanted, triangle))


def read_amounts(
    records: Records, headers: dict[str, str], options: ReadOptions
) -> tuple[dict[str, Amounts], list[str]]:
    decimal, notes = options.decimal, []
    if decimal is None:
        evidence = dict.fromkeys([*headers.values(), *records.amounts])
        decimal, notes = decimal_mark((records.cells[h] for h in evidence), records.separator)
    return {name: parse_amounts(records.cells[h], decimal) for name, h in headers.items()}, notes


def not_a_number(records: Records, header: str, row: int) -> str:
    return (
        f"{quoted(header)} holds {quoted(text(records.cells[header].iloc[row]))} "
        f"({records.place(row, header)}), which is not a number"
    )


class _Reader:
    def __init__(self, whole: Records, request: Request | None, options: ReadOptions) -> None:
        self.whole, self.request, self.options = whole, request, options
        self.records = whole.take(select(whole, options)) if options.where else whole
        self.matches: Matches = match(self.records, request, options)
        self.amounts, notes = read_amounts(self.records, self.matches.measures, options)
        self.notes = [*whole.notes, *self.matches.notes, *notes]
        self.developing = self._developing()
        self.summing = options.transactions

    def table(self) -> Table:
        timeline = self._timeline()
        if self.request is None and timeline is not None:
            self._find_groups(timeline)
        table = self._typed(timeline)
        if timeline is None or timeline.lag is None or not table.is_triangle:
            return table
        if self.summing:
            table = self._summed(table, timeline)
        incremental = self._incremental()
        for name in self.developing:
            if not self.summing:
                table = self._with_fillers_blank(table, name, name in incremental)
            if name in incremental:
                table = triangles.accumulated(table, name)
        known = self.request.known if self.request else ()
        lagged = (
            [c.name for c in self.request.columns if c.dims != ("origin",)] if self.request else []
        )
        table = triangles.without_empty_future(
            table, self.developing, tuple(name for name in known if name in lagged)
        )
        stated = self._flagged(self.options.cumulative) | incremental
        stated |= {name for name, h in self.matches.measures.items() if says_cumulative(h)}
        return replace(table, declared=tuple(sorted(stated))).recounted()

    def _developing(self) -> list[str]:
        """The measures that are observed lag by lag."""
        measures = self.matches.measures
        if self.request:
            columns = self.request.columns
            return [
                c.name for c in columns if c.name in measures and "lag" in c.dims and not c.known
            ]
        found = [
            name
            for name, header in measures.items()
            if is_loss(name) or says_incremental(header) or header in self.records.spread
            if meaning(name) not in ("premium", "exposure")
        ]
        return found or [name for name in measures if meaning(name) not in AMOUNTS]

    def _flagged(self, columns: Collection[str]) -> set[str]:
        """The measures that a flag names, by the spec's name or the file's."""
        measures = self.matches.measures
        headers = [measures.get(c) or header_for(c, self.records, self.options) for c in columns]
        return {name for name, header in measures.items() if header in headers}

    def _incremental(self) -> set[str]:
        if self.summing:
            return set(self.developing)
        measures = self.matches.measures
        # A spec that itself asks for `incremental_paid` gets it as it stands.
        said = {
            name
            for name, header in measures.items()
            if says_incremental(header) and not (self.request and says_incremental(name))
        }
        flagged = self._flagged(self.options.incremental)
        return ((said - self._flagged(self.options.cumulative)) | flagged) & set(self.developing)

    def _timeline(self) -> Timeline | None:
        records, matches, options = self.records, self.matches, self.options
        columns = [TimeColumn(records, header) for header in matches.development]
        origin = TimeColumn(records, matches.origin) if matches.origin else None
        if origin and (paid := transactions.dates_of_payment(origin, columns, options)):
            self.summing = True
            whole = TimeColumn(self.whole, paid.header) if options.where else paid
            return in_either_order(
                [origin, whole],
                options,
                lambda order: transactions.place_transactions(origin, paid, whole, options, order),
            )
        if origin is None and not columns:
            return None
        column = finest(origin, columns) if columns else None
        sizes = np.full(len(records.cells), np.nan)
        for name in self.developing:
            sizes = np.fmax(sizes, np.abs(self.amounts[name].values))

        def read(day_first: bool) -> Timeline:
            if origin:
                timeline = origin_axis(origin, options, day_first)
            else:
                timeline = Timeline(
                    Periods(12, 12, "{count}", dated=False), np.ones(len(sizes), int)
                )
            return develop(timeline, column, sizes, options, day_first) if column else timeline

        return in_either_order([c for c in (origin, *columns) if c], options, read)

    def _find_groups(self, timeline: Timeline) -> None:
        """With no spec to say, the groups are the labels that tell rows of one cell apart."""
        matches, cells = self.matches, self.records.cells
        if self.summing:
            matches.measures = {n: h for n, h in matches.measures.items() if n in self.developing}
            return
        keys = pd.DataFrame({name: cells[header] for name, header in matches.groups.items()})
        keys[" origin"], keys[" lag"] = timeline.origin, timeline.lag
        repeats = keys.duplicated().sum()
        amounts = self.records.amounts
        others = [h for h in self.records.headers if h not in amounts and meaning(h) is None]
        for header in sorted(others, key=lambda header: cells[header].nunique()):
            if not repeats or 3 * cells[header].nunique() > len(cells):
                break
            if (fewer := keys.assign(**{header: cells[header]}).duplicated().sum()) < repeats:
                keys[header], repeats = cells[header], fewer
                matches.groups[header] = header
                matches.measures.pop(header, None)
        self.developing = self._developing()

    def _typed(self, timeline: Timeline | None) -> Table:
        records, matches = self.records, self.matches
        columns: dict[str, Any] = {n: as_text(records.cells[h]) for n, h in matches.groups.items()}
        headers = dict(matches.groups)
        axes: dict[str, Axis] = {}
        if timeline and matches.origin:
            axes["origin"], columns["origin"] = timeline.origins, timeline.origin.astype(np.int64)
            headers["origin"] = matches.origin
        if timeline and timeline.lags and timeline.lag is not None:
            axes["lag"], columns["lag"] = timeline.lags, timeline.lag.astype(np.int64)
            headers["lag"] = timeline.header
        columns |= {name: self.amounts[name].values for name in matches.measures}
        spare = {} if self.summing else self._spare_labels()
        columns |= {name: cells for name, cells in spare.items() if name not in columns}
        faults = self._faults(timeline, "lag" in axes and "origin" in axes)
        plain = self.request and any("row" in column.dims for column in self.request.columns)
        table = Table(
            pd.DataFrame(columns),
            axes,
            notes=(*self.notes, *(timeline.notes if timeline else ())),
            layout=records.layout,
            headers=headers | matches.measures,
            groups=tuple(matches.groups),
            keyed=not plain and bool(axes or matches.groups),
            segment={name: tuple(map(text, found)) for name, found in self.options.where.items()},
            places=records.places(slice(None)),
            faults=tuple(faults),
        )
        if "lag" in axes and (before := columns["lag"] < 1).any():
            table = self._without_rows_before_origin(table, before)
        return table

    def _spare_labels(self) -> dict[str, pd.Series]:
        """Unused columns that could tell duplicate rows apart."""
        spare = {}
        for header in self.records.headers:
            if header not in (*self.matches.used, *self.records.amounts):
                cells = self.records.cells[header]
                numeric = looks_numeric(text(cells.iloc[0])) and meaning(header) is None
                if not numeric or 2 * cells.nunique() <= len(cells):
                    spare[header] = as_text(cells)
        return spare

    def _faults(self, timeline: Timeline | None, triangle: bool) -> list[Fault]:
        records, faults = self.records, []

        def add(rows: np.ndarray, column: str, problem: str) -> None:
            rows = rows[:_MAX_FAULTS]
            lines = problem.partition("\n")
            for row, place in zip(rows.tolist(), records.places(rows), strict=True):
                faults.append(Fault(row, column, f"{lines[0]} ({place})\n{lines[2]}"))

        for name, header in self.matches.measures.items():
            amounts = self.amounts[name]
            develops = triangle and name in self.developing
            if amounts.marks.any() and not develops:
                mark = text(records.cells[header].iloc[amounts.marks.argmax()])
                self.notes.append(f"Took {quoted(mark)} in {quoted(header)} as missing.")
            # Real text comes first, so that marks cannot crowd it out.
            rows = np.flatnonzero(amounts.unread & ~amounts.marks)[:_MAX_FAULTS]
            rows = np.append(rows, np.flatnonzero(amounts.marks & develops))
            cells = records.cells[header].iloc[rows]
            for row, cell, place in zip(
                rows.tolist(), cells, records.places(rows, header), strict=True
            ):
                problem = (
                    f"{quoted(header)} holds {quoted(text(cell))} ({place}), which is not a number"
                    "\nenter the amount: it is not taken as zero, nor left out"
                )
                faults.append(Fault(row, name, problem, amounts.marks[row] and not self.summing))
            if amounts.dashes.any() and not develops:
                self.notes.append(f"Took dashes in {quoted(header)} as zero.")
        for dim in self.request.dims if self.request else ():
            if header := self.matches.groups.get(dim):
                add(
                    np.flatnonzero(is_blank(records.cells[header])),
                    dim,
                    f"{quoted(header)} is blank",
                )
        if timeline:
            for rows, problem in timeline.flaws:
                add(rows, "lag", problem)
            valued = np.zeros(len(records.cells), bool)
            for name in self.developing:
                valued |= ~np.isnan(self.amounts[name].values) | self.amounts[name].unread
            if timeline.lagless is not None:
                add(
                    np.flatnonzero(timeline.lagless & valued),
                    "lag",
                    f"{quoted(timeline.header)} is blank",
                )
            if self.summing:
                add(
                    np.flatnonzero(~valued),
                    "lag",
                    "a transaction has no amount\nenter it, or remove the row",
                )
        return faults

    def _without_rows_before_origin(self, table: Table, before: np.ndarray) -> Table:
        """A triangle by valuation has empty cells to the left of each origin."""
        for name in self.developing:
            amounts = self.amounts[name]
            held = before & (
                (np.nan_to_num(amounts.values) != 0) | (amounts.unread & ~amounts.marks)
            )
            if held.any():
                row = int(held.argmax())
                raise Unreadable(
                    f"{self.records.place(row, table.headers[name])}: "
                    f"{table.cell(row, ['origin'])} has an amount at "
                    f"{quoted(text(self.records.cells[table.headers['lag']].iloc[row]))}, "
                    "before the origin starts",
                    "check the labels of the origins and the valuations",
                )
        return table.take(~before)

    def _summed(self, table: Table, timeline: Timeline) -> Table:
        others = [h for h in self.records.headers if h not in self.matches.used]
        others = [header for header in others if header not in self.options.where]
        headers = [self.matches.measures[name] for name in self.developing]
        transactions.refuse_unsummable(self.records, headers, others)
        cells, cell = transactions.summed(table, self.developing, timeline.last)
        rows = table.places.index.get_indexer(pd.Index([fault.row for fault in table.faults]))
        faults = [replace(f, row=int(cell[row])) for f, row in zip(table.faults, rows, strict=True)]
        across = [quoted(header) for header in others if meaning(header) is None]
        notes = [f"The sums run across {listed(across)}."] if across else []
        return replace(cells, faults=tuple(faults)).noting(*notes)

    def _with_fillers_blank(self, table: Table, name: str, incremental: bool) -> Table:
        """Blanks the zeros and dashes that stand for no value."""
        table = triangles.without_future_zeros(table, name, incremental)
        dashes = self.amounts[name].dashes[table.places.index] & (table.frame[name] == 0).to_numpy()
        if not dashes.any():
            return table
        gaps = triangles.dashes_after_amounts(table, name, dashes) & (not incremental)
        header = self.matches.measures[name]
        faults = [
            Fault(
                row,
                name,
                f"{not_a_number(self.records, header, row)}\nenter the missing amount, or 0",
                True,
            )
            for row in table.places.index[gaps][:_MAX_FAULTS].tolist()
        ]
        frame = table.frame.assign(**{name: table.frame[name].mask(gaps)})
        table = replace(table, frame=frame, faults=(*table.faults, *faults))
        return table.noting(
            *[f"Took dashes in {quoted(header)} as zero."] * bool((dashes & ~gaps).any())
        )
