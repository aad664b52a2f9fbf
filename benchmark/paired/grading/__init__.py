"""From a saved patch to a grade, in a fresh sandbox with trusted tests."""

from benchmark.paired.grading.grader import Grader, TestRun
from benchmark.paired.grading.trusted import solution

__all__ = ["Grader", "TestRun", "solution"]
