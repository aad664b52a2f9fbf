"""The few distribution functions that are needed, without the start-up cost of scipy."""

import math
from collections.abc import Callable
from statistics import NormalDist

NORMAL = NormalDist()


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where a condition stops holding on the way from `inside` to `outside`, by bisection."""
    for _ in range(42):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return (inside + outside) / 2


def log_beta(a: float, b: float) -> float:
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def beta_cdf(x: float, a: float, b: float) -> float:
    """The regularised incomplete beta function, from its continued fraction."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):  # The fraction converges quickly only on this side.
        return 1 - _beta_fraction(1 - x, b, a)
    return _beta_fraction(x, a, b)


def _beta_fraction(x: float, a: float, b: float) -> float:
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        upper = (1 + term / upper) or 1e-300
        lower = 1 / ((1 + term * lower) or 1e-300)
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta(a, b)) / (a * fraction)


def binomial_cdf(events: int, trials: int, chance: float) -> float:
    """The probability of at most this many events."""
    if not 0 <= events < trials:
        return float(events >= trials)
    return beta_cdf(1 - chance, trials - events, events + 1)


def student_quantile(z: float, freedom: int) -> float:
    """The value of Student's t whose upper tail is that of a positive z under the normal."""
    tails = 2 * NORMAL.cdf(-z)
    x = boundary(lambda x: beta_cdf(x, freedom / 2, 0.5) < tails, 0, 1)
    return math.sqrt(freedom * (1 - x) / x)
