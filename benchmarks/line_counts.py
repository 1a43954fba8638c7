"""Counts the lines of specs, of their generated code, and of hand-written code for the same models.

    pip install --no-deps --target peer ibnr==0.7.6
    python benchmarks/line_counts.py peer

Blank lines, comments and docstrings do not count, nor does the peer's code for sampling.
"""

import re
import sys
from pathlib import Path

import runoff
from runoff.dsl.compiler import load_model

PEERS = {
    "changing_settlement": "meyers_csr",
    "correlated_years": "meyers_ccl",
    "overdispersed": "england_verrall_odp",
    "growth_curve": "clark_growth_curve",
    "cross_classified": None,
    "integrated_paid_reported": None,
    "golf_angle": None,
}


def lines(text: str) -> int:
    code = re.sub(r'(?s)""".*?"""|/\*.*?\*/', "", text.partition("\ndef sample(")[0])
    return sum(bool(re.sub(r"(#|//).*", "", line).strip()) for line in code.splitlines())


def main() -> None:
    gallery = Path(sys.argv[1]) / "ibnr" / "gallery" / "bayesian"
    print("model | spec | generated Stan | generated PyMC | peer's Stan | peer's PyMC")
    for name, peer in PEERS.items():
        texts = ["\n".join(source.text for source in load_model(name).sources)]
        texts += runoff.compile(name, to=["stan", "pymc"]).values()
        for file in ("model.stan", "model_pymc.py") if peer else ():
            texts.append((gallery / str(peer) / file).read_text(encoding="utf-8"))
        print(name, *map(lines, texts), sep=" | ")


if __name__ == "__main__":
    main()
