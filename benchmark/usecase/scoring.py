"""From an attempt and what was checked of it, to scores."""

from collections.abc import Sequence

from benchmark.engine.outcomes import OUTCOMES
from benchmark.usecase.cases import Case
from benchmark.usecase.discovery import View
from benchmark.usecase.evaluator import Citation
from benchmark.usecase.quotes import trace
from benchmark.usecase.records import (
    Attempt,
    CheckedFinding,
    CheckRun,
    HazardVerdict,
    Quotation,
    Result,
    Scores,
)

UNPROVEN = 1
"""The most that a claim scores when the evidence does not bear it out."""


def score(
    case: Case,
    view: View,
    attempts: Sequence[Attempt],
    check: CheckRun | None,
    hazard: HazardVerdict,
) -> Result:
    attempt, reply = attempts[-1], attempts[-1].reply

    def checked(citation: Citation) -> Quotation:
        page, line = trace(citation, view.corpus, attempt.root)
        status = "verified" if line else "unverified"
        return Quotation(page=page, quote=citation.quote, line=line, status=status)

    citations = tuple(map(checked, reply.citations if reply else ()))
    findings = tuple(
        CheckedFinding(**checked(found).model_dump(), kind=found.kind, problem=found.problem)
        for found in (reply.findings if reply else ())
    )
    cited = tuple(dict.fromkeys(citation.page for citation in citations if citation.line))
    targets = case.target_pages(view.corpus) if case.targets else cited
    discovery = view.discover(attempt.queries, targets)

    notes = list(view.warnings)
    completeness, actionability = (reply.completeness, reply.actionability) if reply else (0, 0)
    if not reply:
        notes.append(f"No report: {OUTCOMES[attempt.ending].meaning} without giving one.")
    if not cited and max(completeness, actionability) > UNPROVEN:
        notes.append(f"No citation was verified, so its own scores are capped at {UNPROVEN}.")
        completeness, actionability = min(completeness, UNPROVEN), min(actionability, UNPROVEN)
    if check and not check.passed and actionability > UNPROVEN:
        notes.append(f"The check failed, so actionability is capped at {UNPROVEN}.")
        actionability = UNPROVEN
    if not case.targets:
        notes.append("The case names no target, so discoverability is that of the cited pages.")
    elif not targets:
        notes.append("No page matches the case's targets, so discoverability is 0.")
    return Result(
        case=case,
        protocol=view.protocol,
        status="scored",
        attempts=tuple(attempts),
        scores=Scores(
            completeness=completeness, discoverability=discovery.score, actionability=actionability
        ),
        hazard=hazard,
        check=check,
        discovery=discovery,
        citations=citations,
        findings=findings,
        notes=tuple(notes),
    )
