import pytest

from tests.support.inline import inline


@pytest.fixture
def cli(bench, with_key):
    return inline(bench)


@pytest.fixture
def run(bench, with_key):
    return inline(bench, "judge")
