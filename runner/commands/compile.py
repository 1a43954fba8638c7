"""`runoff.compile`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from ...backends import BACKENDS, printer
from ...dsl.compiler import check_spec
from ...dsl.composites import Definition, Pipeline, Stack, models_in, models_with_constants, within
from ...dsl.configs import config_file
from ...dsl.diagnostics import RunoffError
from ...dsl.ir import Model
from ...dsl.library import CLASSICAL, is_folder, spec_files
from ...dsl.lowering.steps import lower


def compile(
    *specs: str | Path,
    to: str | Sequence[str] = "pymc",
    out: str | Path | None = None,
    check: bool = False,
    data: Any = None,
    set: Mapping[str, Any] | None = None,
    **reading: Any,
) -> dict[str, str]:
    """The generated files by name. They are written to `out`, or with `check` compared with it.

    A folder stands for all the specs under it. A file of only blocks generates nothing.
    """
    if check and out is None:
        raise RunoffError("error: `check` compares the files in a folder: give it with `out`")
    backends = [to] if isinstance(to, str) else list(to) or BACKENDS
    files: dict[str, str] = {}
    named = [spec_files(Path(spec)) if is_folder(spec) else [spec] for spec in specs]
    for spec in chain(*named):
        if str(spec) in CLASSICAL:
            raise RunoffError(
                f"error: `{spec}` is a classical method, so it has no code to generate"
            )
        definition = check_spec(spec)
        made = _files(definition, backends, data, set or {}, reading) if definition else ()
        for name, text in made:
            if files.setdefault(name, text) != text:
                raise RunoffError(
                    f"error: two different specs would both write {name}\nhint: rename one model"
                )
    if out is not None:
        (_require_fresh if check else _write)(files, Path(out))
    return files


def _files(
    definition: Definition,
    backends: Sequence[str],
    data: Any,
    constants: Mapping[str, Any],
    reading: dict[str, Any],
) -> Iterator[tuple[str, str]]:
    for model in models_in(definition):
        program = lower(model)
        for each in map(printer, backends):
            yield model.name + each.SUFFIX, each.code(program)
    for each in within(definition):
        if isinstance(each, Stack | Pipeline):
            yield config_file(each)
    for model in () if data is None else models_with_constants(definition, constants):
        # A pipeline's forecast is fed by the fit before it, not by the file.
        if "lag" in model.dims or not isinstance(definition, Pipeline):
            yield f"{model.name}.data.json", _data_file(model, data, reading)


def _data_file(model: Model, data: Any, reading: dict[str, Any]) -> str:
    from ..binding.arrays import Arrays
    from ..fitting.predictor import ModelPredictor
    from ..reading import ReadOptions, read_table

    predictor = ModelPredictor(model)
    table = read_table(data, predictor.request, ReadOptions(**reading))
    arrays = Arrays(predictor.program(), predictor.bind(table)).problem("").data
    lines = (
        f"  {json.dumps(name)}: {json.dumps(values.tolist())}" for name, values in arrays.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _write(files: Mapping[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def _require_fresh(files: Mapping[str, str], folder: Path) -> None:
    paths = {folder / name: text for name, text in files.items()}
    stale = [
        f"{path} is {'stale' if path.exists() else 'missing'}"
        for path, text in paths.items()
        if not path.exists() or path.read_text(encoding="utf-8", errors="replace") != text
    ]
    if stale:
        raise RunoffError("\n".join([*stale, "hint: run the same command without `--check`"]))
