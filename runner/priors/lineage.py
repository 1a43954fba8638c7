"""The spec that learned priors extend, and what it takes for their file to find it."""

from pathlib import Path

from ...dsl import syntax
from ...dsl.compiler import load_model
from ...dsl.diagnostics import RunoffError
from ...dsl.ir import Model
from ...dsl.library import SHIPPED
from ...dsl.parser import parse


def before_learning(model: Model) -> Model | None:
    """Its parent, if its own file is learned priors or only gives the parent another name."""
    head, *rest = parse(model.sources[0]).statements
    assert isinstance(head, syntax.Header)
    if head.parent is None or (rest and not any(isinstance(s, syntax.Setting) for s in rest)):
        return None
    return load_model(model.sources[1].path)


def unlearned_name(model: Model) -> str:
    """For a hint: the model to use on data from before its priors were learned."""
    if model.learned is None:
        return f"`{model.name}`"
    parent = before_learning(model)
    return unlearned_name(parent) if parent else "a spec"


def missing_beside(model: Model, out: Path) -> dict[Path, str]:
    """The copies of the model's files that `out` needs in its folder, in order to extend it."""
    copies = {}
    for source in model.sources:
        path = Path(source.path)
        if path.resolve() == out.resolve():
            raise RunoffError(
                f"error: the priors would overwrite {path}, which they extend\n"
                "hint: give `--out` another name"
            )
        beside = out.with_name(f"{path.stem}.spec")
        places = [beside, SHIPPED / beside.name, SHIPPED / "blocks" / beside.name]
        found = next((each for each in places if each != out and each.is_file()), None)
        if found and found.read_text("utf-8-sig") == path.read_text("utf-8-sig"):
            continue
        if found == beside or out == beside:
            raise RunoffError(
                f"error: {out} would extend {path}, but {beside} has that name\n"
                f"hint: choose an `--out` with a name of its own, beside {path}"
            )
        copies[beside] = source.text
    return copies
