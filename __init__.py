"""Short, reviewable Bayesian models of insurance loss development."""

from importlib import import_module
from typing import Any

# Each command is a function here, imported on first use so that `runoff check` loads no NumPy.
_HOMES = {
    "check": ".runner.commands.check",
    "compile": ".runner.commands.compile",
    "models": ".runner.commands.models",
    "fit": ".runner.commands.fit",
    "predict": ".runner.commands.predict",
    "backtest": ".runner.commands.backtest",
    "priors": ".runner.commands.priors",
    "report": ".runner.commands.report",
    "verify": ".runner.commands.verify",
    "simulate": ".runner.commands.simulate",
    "sbc": ".runner.commands.sbc",
    "sensitivity": ".runner.commands.sensitivity",
    "calibrate": ".runner.commands.calibrate",
    "compare": ".runner.commands.compare",
    "load": ".runner.books.saving",
    "read": ".runner.reading",
    "new": ".runner.commands.new",
    "diff": ".runner.commands.diff",
    "fmt": ".runner.commands.fmt",
    "RunoffError": ".dsl.diagnostics",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
