"""From a command's SPEC to the predictor that it names."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ..dsl.compiler import compile_source
from ..dsl.library import CLASSICAL, SHIPPED, locate
from ..dsl.parser import read_source
from .classical.predictor import ClassicalMethod
from .fitting.predictor import ModelPredictor
from .interface import Predictor

type Spec = str | Path | Predictor


def load_predictor(
    spec: Spec, constants: Mapping[str, Any] | None = None, library: Path = SHIPPED
) -> Predictor:
    if isinstance(spec, Predictor):
        predictor = spec
    elif str(spec) in CLASSICAL:
        predictor = ClassicalMethod(str(spec))
    else:
        predictor = ModelPredictor(compile_source(read_source(locate(spec)), library))
    return predictor.with_constants(constants) if constants else predictor
