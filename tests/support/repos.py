"""Real git repos that tests build."""

import os
import subprocess
from pathlib import Path

from benchmark.git.repository import sealed_environment


class Link(str):
    """As a file's content: a symlink to this target."""


def write_files(root, files):
    """Write `{path: text, bytes, Link or None}`. None deletes."""
    for name, content in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None or path.is_symlink():
            path.unlink()
        if isinstance(content, Link):
            path.symlink_to(content)
        elif content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())


class Repo:
    """Commits are a day apart from 2026-01-02 on, so their hashes are the same in every run."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(parents=True)
        self.day = 0
        self.git("init", "--quiet", "--initial-branch=main")

    def git(self, *args, author="Dev"):
        date = f"{1767268800 + self.day * 86400} +0000"
        env = sealed_environment()
        for role in ("AUTHOR", "COMMITTER"):
            env |= {
                f"GIT_{role}_NAME": author,
                f"GIT_{role}_EMAIL": "dev@example.com",
                f"GIT_{role}_DATE": date,
            }
        done = subprocess.run(["git", *args], cwd=self.path, env=env, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def commit(self, message, files, author="Dev"):
        self.day += 1
        write_files(self.path, files)
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "-m", message, author=author)
        return self.git("rev-parse", "HEAD")

    def merge(self, branch, message):
        self.day += 1
        self.git("merge", "--quiet", "--no-ff", "-m", message, branch)
        return self.git("rev-parse", "HEAD")
