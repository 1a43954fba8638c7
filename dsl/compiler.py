"""The front half of the compiler, whole: text to a checked model."""

from pathlib import Path

from .checking.model import check_model
from .diagnostics import Source, Span, mistake
from .ir import Model
from .library import SHIPPED, Finder, header, locate
from .parser import read_source


def load_model(spec: str | Path) -> Model:
    """From a path, or the name of a shipped model."""
    return compile_source(read_source(locate(spec)))


def compile_source(source: Source, library: Path = SHIPPED) -> Model:
    finder = Finder(library)
    file = finder.add(source)
    head = header(file)
    if head is None or head is not file.statements[0]:
        span = file.statements[0].span if file.statements else Span(source, 1, 1, 1, 1)
        hint = f"start the file with `model {Path(source.path).stem}`"
        raise mistake(span, "a model is named on its first statement", hint)
    if head.kind != "model":
        raise mistake(head.span, f"this is a {head.kind}, but a model is needed", "name a model")
    return check_model(file, head, finder)
