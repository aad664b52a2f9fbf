"""Places to run untrusted commands: Docker containers, or plain folders that isolate nothing."""

from benchmark.sandbox.backend import Backend, Image, Spec, Tool, Toolchain
from benchmark.sandbox.channel import SandboxLost
from benchmark.sandbox.choose import choose_backend, cluster_backend
from benchmark.sandbox.session import Change, Completed, Sandbox, TooLarge

__all__ = [
    "Backend",
    "Change",
    "Completed",
    "Image",
    "Sandbox",
    "SandboxLost",
    "Spec",
    "TooLarge",
    "Tool",
    "Toolchain",
    "choose_backend",
    "cluster_backend",
]
