"""The hand-written model that runoff is measured against, in an environment of its own."""

import subprocess
from pathlib import Path

from .measuring import Cost, measure, stan_variables

VERSION = "0.7.6"
_PACKAGES = [f"ibnr=={VERSION}", "arviz<1", "cmdstanpy", "pymc<6", "numba>=0.63"]


class Peer:
    def __init__(self, home: Path, one_triangle: Path) -> None:
        """Installs it with uv if need be, and fills its caches."""
        self._home, self._python = home, home / "bin" / "python"
        self._variables = stan_variables()
        if not (ready := home / f"ready-{VERSION}").exists():
            if not self._python.exists():
                subprocess.run(["uv", "venv", "--python", ">=3.11,<3.13", home], check=True)
            install = ["uv", "pip", "install", "--compile-bytecode", "--python", self._python]
            subprocess.run([*install, *_PACKAGES], check=True)
            for backend in ("stan", "pymc"):
                self.fit(one_triangle, backend)
            ready.touch()

    def fit(self, cells: Path, backend: str) -> Cost:
        script = Path(__file__).with_name("peer_fit.py")
        return measure([self._python, "-P", script, cells, backend], self._variables)

    def forget_stan_program(self) -> None:
        [program] = self._home.glob("lib/*/site-packages/ibnr/gallery/bayesian/meyers_csr/model")
        program.unlink()
