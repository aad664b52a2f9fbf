"""Changes with a known right verdict, against which the judge is measured."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from benchmark.config.fields import Name, lowered
from benchmark.errors import InputError
from benchmark.files import digest
from benchmark.judge.decision import Coverage, Status
from benchmark.judge.gate import Rule
from benchmark.judge.inputs import Document, Submission
from benchmark.judge.review import Review

LABEL = "label.json"
HELD_OUT = "held-out"


class Label(Document):
    """The right verdict on a case. Whatever is left out is not compared."""

    approve: bool
    criteria: dict[Name, Annotated[Status, BeforeValidator(lowered)]] = Field(default_factory=dict)
    coverage: Annotated[Coverage, BeforeValidator(lowered)] | None = None
    gate: Annotated[Rule, BeforeValidator(lowered)] | None = None
    """The rule by which the gate must deny."""

    @model_validator(mode="after")
    def _possible(self) -> Self:
        parts = {*self.criteria.values(), self.coverage, self.gate}
        if self.approve and parts - {"satisfied", "covered", None}:
            raise ValueError("`approve` is true, and another label rules that out; change one")
        if self.gate and (self.criteria or self.coverage):
            raise ValueError("what the gate denies has no `criteria` or `coverage`; remove them")
        return self

    def mismatches(self, review: Review) -> Iterator[str]:
        """An error is counted apart, and is no mismatch."""
        if review.outcome == "error":
            return
        decision = review.decision
        rules = [denial.rule for denial in review.gate]
        pairs = [("verdict", "approved" if self.approve else "denied", str(review.outcome))]
        if self.gate and self.gate not in rules:
            pairs.append(("gate", self.gate, ", ".join(rules) or "passed"))
        if self.coverage:
            pairs.append(("coverage", self.coverage, decision.coverage if decision else "unasked"))
        for name, status in self.criteria.items():
            pairs.append((name, status, decision.criteria[name] if decision else "unasked"))
        yield from (f"{what}: {got}, labelled {want}" for what, want, got in pairs if got != want)


@dataclass(frozen=True)
class Case:
    id: str
    submission: Submission
    label: Label
    variant: str | None = None

    @property
    def name(self) -> str:
        return f"{self.id}/{self.variant}" if self.variant else self.id

    @property
    def key(self) -> str:
        given = self.submission
        parts = (given.task, given.change, given.evidence, given.ci, self.label)
        return digest(self.name, given.reviewed, [part.model_dump() for part in parts])


def load_cases(root: Path, held_out: bool) -> list[Case]:
    """The cases in `root`, or those in its held-out folder, which is otherwise never read."""
    folder = root / HELD_OUT if held_out else root
    cases = _cases_in(folder)
    if not cases:
        raise InputError(
            f"{folder} holds no cases. Each is a folder from `bench judge collect`, with a {LABEL}."
        )
    if held_out:
        _keep_apart(cases, _cases_in(root))
    return cases


def _cases_in(folder: Path) -> list[Case]:
    cases = []
    for path in sorted(folder.glob("[!.]*/")):
        if path.name == HELD_OUT:
            continue
        submission = Submission.load(path)
        if not (path / LABEL).exists():
            raise InputError(f'{path} has no {LABEL}. Write one, such as {{"approve": false}}.')
        label = Label.load(path / LABEL)
        for name in label.criteria.keys() - {c.id for c in submission.task.criteria}:
            raise InputError(f"{path / LABEL} labels `{name}`, which is not in task.json.")
        cases.append(Case(path.name, submission, label))
    return cases


def _keep_apart(held_out: Sequence[Case], development: Sequence[Case]) -> None:
    def diffs(case: Case) -> frozenset[str]:
        return frozenset(i.text for i in case.submission.evidence.items if i.kind == "diff")

    seen = {diffs(case): case.id for case in development}
    for case in held_out:
        if diffs(case) and (twin := seen.get(diffs(case))):
            raise InputError(
                f"The held-out case `{case.id}` is the same change as `{twin}`, which is not held "
                "out. Keep all the cases of one change on one side."
            )
