"""Mining commits with their Trac tickets, against a server on loopback."""

import csv
import io

import pytest

from benchmark.errors import InputError, RateLimited
from tests.tickets.conftest import REPORT, Answer, Site, counts


def exported(number, description=REPORT, resolution="fixed"):
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            ["id", "summary", "reporter", "description", "resolution"],
            [number, f"Report {number}", "someone", description, resolution],
        ]
    )
    return Answer("\ufeff" + text.getvalue())


@pytest.fixture
def trac(shop):
    def answer(request):
        number = request.path.removeprefix("/trac/ticket/").removesuffix("?format=csv")
        return site.tickets.get(int(number), Answer("<html>", 404))

    with Site(answer) as site:
        site.tickets = {number: exported(number) for number in range(1, 10)}
        url = site.url.replace("//", "//me:secret@")
        shop.bench.configure(ticket_source="trac-commits", trac_url=f"{url}/trac/")
        yield site


def test_a_fixed_commit_gets_the_text_of_its_ticket(shop, trac, repo):
    code = '{{{\r\n#!python\r\npaint("#123456", a,b)\r\n}}}\r\n'
    code += "Since [1a2b3c4d], {{{#12}}} fails.[[BR]]"
    trac.tickets[1] = exported(1, f"{REPORT}\r\n{code}")
    trac.tickets[3] = exported(3, "Too short.")
    trac.tickets[4] = exported(4, resolution="duplicate")
    shop.fix("Fixed #1 -- Used Decimal in Cart.total().")
    shop.fix("[4.2.x] Fixed #2, #5, Refs #6 -- Added the tax.")
    for subject in ("Refs #7 -- Tidied.", "Fixed #3 -- A.", "Fixed #4 -- B.", "Fixed #404 -- C."):
        shop.fix(subject)
    repo.commit("Fixed #8 -- Documented the tax.", {"docs/tax.txt": "x"})
    found = shop.mine()
    two, one = found.tickets
    assert (
        one.body == f'{REPORT.strip()}\n```python\npaint("#123456", a,b)\n```\nSince, `#12` fails.'
    )
    assert (one.title, one.statement_source) == ("Report 1", "trac")
    assert one.url == f"{trac.url}/trac/ticket/1"
    assert "## Report 5" in two.body
    assert "Report 6" not in two.body
    reasons = ("no_issue", "short_issue", "duplicate", "unreadable_issue", "docs_only")
    assert counts(found) == dict.fromkeys(reasons, 1)
    assert not any("/8?" in request.path for request in trac.requests)


def test_no_ticket_is_fetched_twice_or_beyond_the_target(shop, trac, waits):
    for number in range(1, 5):
        shop.fix(f"Fixed #{number} -- Mended it.")
    trac.upsets = [Answer(status=429, headers={"retry-after": 5}), None, Answer(status=500), None]
    trac.upsets.append(Answer(status=503, headers={"retry-after": 900}))
    with pytest.raises(RateLimited):
        shop.mine()
    assert waits == [5]
    trac.requests.clear()
    assert len(shop.mine(target=3).tickets) == 3
    assert [request.path for request in trac.requests] == ["/trac/ticket/2?format=csv"]


@pytest.mark.parametrize("answer", [Answer("<html>Log in</html>"), Answer("<html>", 403)])
def test_a_site_that_gives_no_tickets_is_an_error(shop, trac, answer):
    for number in range(1, 7):
        trac.tickets[number] = answer
        shop.fix(f"Fixed #{number} -- Mended it.")
    with pytest.raises(InputError, match="Check `trac_url`") as raised:
        shop.mine()
    assert "secret" not in str(raised.value)


def test_the_site_has_no_default(shop):
    with pytest.raises(InputError, match="needs `trac_url`"):
        shop.mine(ticket_source="trac-commits")
