"""What a case's file must not be taken to say."""

import pytest

from benchmark.errors import InputError
from benchmark.usecase.cases import load_cases
from tests.usecase.sample import PROJECT


@pytest.fixture
def case_with(tmp_path):
    def load(line):
        (tmp_path / "a.yaml").write_text(f"persona: Zoe  # A comment\ngoal: G\n{line}\n")
        return load_cases(tmp_path)[0]

    return load


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check: ! grep -q secret out", "a.yaml:3: YAML would drop the `!`"),
        ("hazard: Ticket #12 is lost", "would drop all from `#12` on"),
        ("targets: a.md, b.md", "as a list"),
    ],
)
def test_text_that_would_be_misread_is_refused(case_with, line, message):
    with pytest.raises(InputError, match=message):
        case_with(line)


def test_a_quoted_check_keeps_its_negation(case_with):
    assert case_with("check: '! grep #1 out'").check == "! grep #1 out"


def test_a_negated_target_is_no_target(case_with, corpus_of):
    case = case_with("targets: [./docs/*, '!docs/index.md']")
    assert case.target_pages(corpus_of(PROJECT)) == ("docs/adding.md", "docs/snapshots.md")
