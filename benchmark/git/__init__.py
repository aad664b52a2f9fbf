"""Git on the host, in bytes, untouched by the user's git settings."""

from benchmark.git.clone import open_clone, public_url
from benchmark.git.repository import Entry, GitError, Repository, Tree, path_matcher
from benchmark.git.scratch import Scratch

__all__ = [
    "Entry",
    "GitError",
    "Repository",
    "Scratch",
    "Tree",
    "open_clone",
    "path_matcher",
    "public_url",
]
