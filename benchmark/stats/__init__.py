"""Pure statistics on the standard library. docs/statistics.md gives the methods."""

from benchmark.stats.binomial import binomial_upper_bound, exact_p, mid_p
from benchmark.stats.looks import LOOK_EVERY, Look, Verdict, verdict_of
from benchmark.stats.pairs import PassRates, Runs, Tally, ticket_rates
from benchmark.stats.ratios import MIN_RATIO_TICKETS, ratio_interval
from benchmark.stats.score import Interval, score_interval

__all__ = [
    "LOOK_EVERY",
    "MIN_RATIO_TICKETS",
    "Interval",
    "Look",
    "PassRates",
    "Runs",
    "Tally",
    "Verdict",
    "binomial_upper_bound",
    "exact_p",
    "mid_p",
    "ratio_interval",
    "score_interval",
    "ticket_rates",
    "verdict_of",
]
