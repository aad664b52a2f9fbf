"""The file of variables with which a repo's compose file starts its app."""

import posixpath
import shlex
from collections.abc import Iterator, Sequence

from benchmark.onboarding.project_files import ProjectFiles


def env_file_prefix(commits: Sequence[ProjectFiles]) -> str:
    """Make the start of a line that loads each commit's own file, or nothing if some have none.

    The values stay out of the config, which may be published. `container_env` wins over them.
    """
    named = (path for commit in commits for path in _env_files(commit))
    path = next((path for path in named if all(path in each.root for each in commits)), None)
    if not path:
        return ""
    from_project = posixpath.relpath(f"/{path}", f"/{commits[0].folder}")
    return f"uv run --no-project --no-config --env-file {shlex.quote(from_project)} "


def _env_files(project: ProjectFiles) -> Iterator[str]:
    """Those of the services that are built from the repo, by their paths from its root."""
    for files in project.up_to_root():
        for compose_file in files.matching("/*compose*.y*ml"):
            for _, service in files.yaml(compose_file)["services"].items():
                if service["build"]:
                    yield from map(files.from_root, service["env_file"].lines)
