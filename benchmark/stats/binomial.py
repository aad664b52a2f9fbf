"""Exact results for counts."""

from benchmark.stats.distributions import binomial_cdf, boundary


def exact_p(baseline_only: int, docs_only: int) -> float:
    """McNemar's exact two-sided p-value."""
    fewer = min(baseline_only, docs_only)
    return min(1.0, 2 * binomial_cdf(fewer, baseline_only + docs_only, 0.5))


def mid_p(baseline_only: int, docs_only: int) -> float:
    """McNemar's mid-p value, which gives the observed table half its weight. 1 for a tie."""
    if baseline_only == docs_only:
        return 1.0
    fewer, discordant = min(baseline_only, docs_only), baseline_only + docs_only
    return binomial_cdf(fewer, discordant, 0.5) + binomial_cdf(fewer - 1, discordant, 0.5)


def binomial_upper_bound(events: int, trials: int, confidence: float = 0.95) -> float:
    """The exact one-sided (Clopper-Pearson) upper limit of a rate. 0 in 59 gives 0.0495."""
    if not 0 <= events <= trials:
        raise ValueError(f"{events} events cannot happen in {trials} trials")
    if events == trials:
        return 1.0
    return boundary(lambda rate: binomial_cdf(events, trials, rate) > 1 - confidence, 0, 1)
