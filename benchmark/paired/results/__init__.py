"""RESULTS.md and the pages of `bench view`. The same records always give the same bytes."""

from benchmark.paired.results.evidence import Evidence, load_evidence
from benchmark.paired.results.publish import write_markdown, write_results, write_site

__all__ = ["Evidence", "load_evidence", "write_markdown", "write_results", "write_site"]
