"""One set of names that is legal in both back ends, so that they share a data file."""

import keyword

from ..distributions import KERNELS
from ..naming import fresh

_STAN = """
    array auto break cholesky_factor_corr cholesky_factor_cov column_stochastic_matrix complex
    complex_matrix complex_row_vector complex_vector continue corr_matrix cov_matrix data else
    export extern false fatal_error for functions generated get_lp if implements in
    increment_log_prob int jacobian lower matrix model multiplier offset ordered parameters
    positive_ordered print profile quantities real reject repeat return row_stochastic_matrix
    row_vector simplex static struct sum_to_zero_matrix sum_to_zero_vector target then transformed
    true truncate tuple typedef unit_vector until upper var vector void while T
"""
_OURS = """
    build_model coords correlate i log_lik np pm pt pytensor running_sum sum_by padded
    lkj_factor given_mean given_sd
    numbers indexes carried numba_basic Op CarryForward carry_forward carry_each_forward
    inverse_gaussian_lpdf chain draw l I O
"""
_PYTHON = "abs all any bool dict filter float id input len list map max min next range round set"
_PYTHON += " slice sorted str sum type zip"
_PROCESSES = [f"{prefix}_{kernel}" for prefix in ("gp", "each_gp") for kernel in KERNELS]
_RESERVED = frozenset([*f"{_STAN} {_OURS} {_PYTHON}".split(), *keyword.kwlist, *_PROCESSES])


class Names:
    def __init__(self) -> None:
        self._taken = set(_RESERVED)

    def claim(self, wanted: str) -> str:
        name = wanted.replace(".", "_").lstrip("_")
        if name.endswith("__"):
            name = name.rstrip("_")
        if not name[:1].isalpha():
            name = f"x{name}"
        if name in _RESERVED or name.endswith(
            ("_lpdf", "_lpmf", "_lupdf", "_lupmf", "_cell", "_truncation")
        ):
            name += "_"
        name = fresh(name, self._taken)
        self._taken.add(name)
        return name
