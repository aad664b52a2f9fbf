"""What is new, and what is resolved, from one audit to another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from benchmark.audit.records import Audit, Finding


@dataclass(frozen=True)
class Comparison:
    old: Audit
    new: Audit
    added: list[Finding]
    resolved: list[Finding]
    cautions: list[str]
    """Ways in which the two did not look at the same things."""

    @property
    def unchanged(self) -> int:
        return len(self.new.findings) - len(self.added)


def compare(old: Audit, new: Audit) -> Comparison:
    differing = sorted(old.not_measured.keys() ^ new.not_measured.keys())
    cautions = [f"Only one of the two measured {check} in full." for check in differing]
    if gone := len(set(old.pages) - set(new.pages)):
        cautions.append(f"{new.name} lacks {gone} of the pages; their findings count as resolved.")
    added, resolved = _beyond(new.findings, old.findings), _beyond(old.findings, new.findings)
    return Comparison(old, new, added, resolved, cautions)


def _beyond(findings: Sequence[Finding], others: Sequence[Finding]) -> list[Finding]:
    """Lines move, so findings are paired by what they say, and then by their line's text."""
    surplus = Counter(map(_identity, findings)) - Counter(map(_identity, others))
    texts = {(_identity(other), other.source) for other in others}
    beyond = []
    for finding in sorted(findings, key=lambda f: (_identity(f), f.source) in texts):
        if surplus[_identity(finding)] > 0:
            surplus[_identity(finding)] -= 1
            beyond.append(finding)
    return beyond


def _identity(finding: Finding) -> tuple[str, ...]:
    said = re.sub(r"0x[0-9a-f]+", "", finding.message)
    return finding.path, finding.kind, finding.severity, said
