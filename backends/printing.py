"""What the printers share."""

import re
import textwrap
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ..dsl.distributions import JITTER, KERNELS
from ..dsl.expressions import Expr, walk
from ..dsl.lowering.program import Gather, Helper, Symbol
from ..dsl.spelling import Speller

TEMPLATES = Path(__file__).parent.parent / "templates"
WIDTH = 88


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(TEMPLATES),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


def helpers(folder: str, code: str, speller: Speller, sampling: bool = False) -> list[str]:
    """The definitions in `templates/FOLDER/helpers` of the functions that `code` calls.

    Code that is only for `sampling` takes any quicker twin from `templates/FOLDER/for_sampling`.
    """
    called = set(re.findall(r"(\w+)\(", code))
    called |= {f"{name}_lpdf" for name in re.findall(r"~ (\w+)\(", code)}
    kernels = [
        render(
            f"{folder}/gp.j2",
            name=f"{prefix}_{name}",
            shared=prefix == "gp",
            correlation=speller(kernel(Symbol("r", vector=False))),
            jitter=speller.number(JITTER),
        )
        for name, kernel in KERNELS.items()
        for prefix in ("gp", "each_gp")
        if f"{prefix}_{name}" in called
    ]
    files = sorted((TEMPLATES / folder / "helpers").glob("*.j2"), reverse=True)
    files += (TEMPLATES / folder / "for_sampling").glob("*.j2") if sampling else []
    texts = {file.stem: file.read_text(encoding="utf-8") for file in files}
    called |= {name for own in called & texts.keys() for name in re.findall(r"(\w+)\(", texts[own])}
    return [text for name, text in texts.items() if name in called] + kernels


def commented(comments: Iterable[str], marker: str, indent: int) -> list[str]:
    """Comment lines. Whatever the text holds, it stays within them."""
    printable = ("".join(c if c.isprintable() else " " for c in text) for text in comments)
    width = WIDTH - indent - len(marker) - 1
    lines = (
        line
        for text in printable
        for line in textwrap.wrap(text, width, break_on_hyphens=False) or [""]
    )
    return [f"{marker} {line}".rstrip() for line in lines]


def words(lines: Iterable[str], marker: str) -> list[str]:
    """The names in some lines of code, comments aside."""
    return [word for line in lines for word in re.findall(r"\w+", line.partition(marker)[0])]


def is_vector(expr: Expr) -> bool:
    return any(
        isinstance(part, Gather) or (isinstance(part, Symbol | Helper) and part.vector)
        for part in walk(expr)
    )
