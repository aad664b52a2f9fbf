import pytest

from tests.support.inline import inline


@pytest.fixture
def call(bench):
    return inline(bench)
