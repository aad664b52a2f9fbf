"""Whatever does the work in a sandbox, and single questions to a model."""

from benchmark.agents.base import Agent, Ending, Job
from benchmark.agents.claude_code import ClaudeCode
from benchmark.agents.command import CommandAgent
from benchmark.agents.controls import Control
from benchmark.agents.model import Answer, InvalidAnswer, Model

__all__ = [
    "Agent",
    "Answer",
    "ClaudeCode",
    "CommandAgent",
    "Control",
    "Ending",
    "InvalidAnswer",
    "Job",
    "Model",
]
