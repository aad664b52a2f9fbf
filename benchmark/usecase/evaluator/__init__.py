"""The agent that plays the reader, and the sandbox that holds it to the docs."""

from benchmark.usecase.evaluator.booth import Booth, Visit
from benchmark.usecase.evaluator.brief import Citation, Finding, Reply, write_prompt

__all__ = ["Booth", "Citation", "Finding", "Reply", "Visit", "write_prompt"]
