"""Sandboxes as containers, through the engine's API alone: no bind mount, port or network."""

from benchmark.sandbox.docker.backend import DockerBackend

__all__ = ["DockerBackend"]
