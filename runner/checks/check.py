"""What every check gives: tables, a verdict in plain words, a JSON document and a picture."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from ...dsl.diagnostics import RunoffError
from ..documents import plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FILES = (".svg", ".png", ".pdf", ".json")


class Check(ABC):
    command: ClassVar[str]
    findings: Sequence[str]
    """The faults that it found, a sentence each."""
    notes: Sequence[str] = ()

    @property
    def passed(self) -> bool:
        return not self.findings

    @abstractmethod
    def conclusion(self) -> str:
        """The verdict's first sentence, whether or not it passed."""

    @abstractmethod
    def tables(self) -> dict[str, pd.DataFrame]:
        """To print, by title."""

    @abstractmethod
    def details(self) -> dict[str, Any]:
        """Its own keys of the JSON document."""

    @abstractmethod
    def figure(self) -> "Figure": ...

    def verdict(self) -> str:
        return "\n".join([self.conclusion(), *(f"- {finding}" for finding in self.findings)])

    def to_json(self) -> dict[str, Any]:
        head = {"passed": self.passed, "verdict": self.verdict(), "findings": self.findings}
        return plain(head | self.details() | {"notes": self.notes})

    def save(self, out: str | Path) -> None:
        """The picture or the document, by the name's ending; or a folder with both."""
        folder = folder_of(out)
        for path in (
            [folder / f"{self.command}{end}" for end in (".svg", ".json")]
            if folder
            else [Path(out)]
        ):
            if path.suffix.lower() == ".json":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(json.dumps(self.to_json(), indent=2), encoding="utf-8")
            else:
                from ..plotting.style import save

                save(self.figure(), path)

    def __repr__(self) -> str:
        tables = [f"{title}\n{table.to_string()}" for title, table in self.tables().items()]
        return "\n\n".join([*tables, self.verdict()])


def folder_of(out: str | Path | None) -> Path | None:
    """The folder that `--out` names, or None for a file. Anything else is refused."""
    if out is None or (path := Path(out)).suffix.lower() in _FILES:
        return None
    if not path.is_dir() and (path.exists() or path.suffix[1:].isalpha()):
        raise RunoffError(
            f"error: cannot write {path}\nhint: name a folder, or a file that ends in "
            + ", ".join(_FILES)
        )
    return path
