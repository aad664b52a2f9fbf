from pathlib import Path

import pytest

from tests.support.inline import inline


@pytest.fixture
def run(bench):
    """`bench walkthrough` in this process, in a workspace whose `docs/` holds the samples."""
    samples = Path(__file__).with_name("tutorials").glob("*.md")
    bench.write({f"docs/{path.name}": path.read_text() for path in samples})
    return inline(bench, "walkthrough")
