"""Paired results as both pass, baseline only, docs only and both fail."""

CELLS = ("both_pass", "baseline_only", "docs_only", "both_fail")
# As published by doc-wiki's benchmark.
DOC_WIKI = {
    "vitest": (11, 1, 0, 11),
    "saleor-sonnet": (20, 2, 0, 3),
    "saleor-opus": (19, 0, 3, 3),
    "saleor-schema": (1, 3, 0, 15),
}


def pairs(counts):
    kinds = [(True, True), (True, False), (False, True), (False, False)]
    return [kind for kind, times in zip(kinds, counts, strict=True) for _ in range(times)]


def counts_of(experiment, arm=0):
    return tuple(experiment["comparisons"][arm][cell] for cell in CELLS)
