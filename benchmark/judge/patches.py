"""A benchmark trial's patch as a submission, whose one criterion is its ticket."""

import re

from benchmark.judge.decision import Policy
from benchmark.judge.inputs import (
    Change,
    Ci,
    Criterion,
    Evidence,
    Item,
    MappedFile,
    Submission,
    Task,
)

# Any run of the tests that the judge saw could give away the grade that it is compared with.
PATCH_POLICY = Policy(needs_behavior=False)

# A patch has no commit of its own, and the model is never shown one.
_HEAD = "0" * 40
_FILE_START = re.compile(r"^(?=diff --git )", re.MULTILINE)
_NEW_PATH = re.compile(r'diff --git .* "?b/(.+?)"?$', re.MULTILINE)


def patch_submission(statement: str, patch: bytes) -> Submission:
    """It is made of these two alone, so it cannot tell the arm or the grade."""
    diffs: dict[str, str] = {}
    for part in _FILE_START.split(patch.decode(errors="backslashreplace")):
        if part.strip():
            named = _NEW_PATH.match(part)
            path = named[1] if named else "patch"
            diffs[path] = diffs.get(path, "") + part
    items = (
        Item(id=f"E{number}", kind="diff", path=path, commit=_HEAD, text=text)
        for number, (path, text) in enumerate(diffs.items(), 1)
    )
    criterion = Criterion(id="C1", text=f"The change resolves this ticket.\n\n{statement}")
    files = tuple(MappedFile(path=path, criteria=(criterion.id,)) for path in diffs)
    return Submission.sealed(
        Task(criteria=(criterion,)),
        Change(request=criterion.text, files=files),
        Evidence(head=_HEAD, changed_files=tuple(diffs), items=tuple(items)),
        Ci(head=_HEAD),
    )
