"""Polynomial `exp` for kernels. Unlike calls to libm, loops over it vectorise."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from bnp_core.compilation.kernel import kernel

Real = TypeVar("Real", np.float32, np.float64)
MIN_LOG_FLOAT32, MIN_LOG_FLOAT64 = -60.0, -700.0


def _define_exp(
    real: type[Real], integer: Any, degree: int, min_log: float
) -> Callable[[Real], Real]:
    """exp(max(x, `min_log`)) = 2ⁿ exp(r), with a Taylor series of this degree for exp(r)."""
    coefficients = tuple(real(1 / math.factorial(power)) for power in range(degree, -1, -1))
    bias, mantissa_bits = np.finfo(real).maxexp - 1, np.finfo(real).nmant

    @kernel(inline=True)
    def compute_exp(value: Any) -> Any:
        scaled = max(value, real(min_log)) * real(1 / math.log(2))
        exponent = np.rint(scaled)
        remainder = (scaled - exponent) * real(math.log(2))
        series = coefficients[0]
        for index in range(1, degree + 1):
            series = series * remainder + coefficients[index]
        return real(series * integer((integer(exponent) + bias) << mantissa_bits).view(real))

    return compute_exp


compute_exp_float32 = _define_exp(np.float32, np.int32, 6, MIN_LOG_FLOAT32)
compute_exp_float64 = _define_exp(np.float64, np.int64, 11, MIN_LOG_FLOAT64)
