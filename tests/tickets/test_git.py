"""Mining from git alone."""

from hashlib import sha1

import pytest

from benchmark.errors import InputError
from benchmark.files import read_folder
from benchmark.git import Repository
from tests.support.repos import Repo
from tests.tickets.conftest import counts


def test_plain_squash_and_merge_commits_become_tickets(shop, repo):
    plain = shop.fix("Round the total\n\nCents were lost.\n\nFixes #4")
    squash = shop.fix("Keep the coupon (#5)")
    repo.git("switch", "-qc", "topic")
    repo.commit("Show the tax bug", {"tests/test_tax.py": "assert 1\n"})
    repo.commit("Add the tax", {"shop/tax.py": "rate = 1\n"})
    repo.git("switch", "-q", "main")
    before = repo.commit("Tidy", {"README.md": "Shop\n"})
    merge = repo.merge("topic", "Merge pull request #6 from dev/topic\n\nTax is missing")
    tickets = shop.mine().tickets
    assert [(t.base_commit, t.fix_commit, t.title, t.body) for t in tickets] == [
        (before, merge, "Tax is missing", "Show the tax bug\n\nAdd the tax"),
        (plain, squash, "Keep the coupon", ""),
        (shop.start, plain, "Round the total", "Cents were lost."),
    ]
    assert (tickets[0].src_files, tickets[0].run_files) == (
        ("shop/tax.py",),
        ("tests/test_tax.py",),
    )
    assert tickets[0].changed_lines == 2


@pytest.mark.parametrize(
    "message",
    [
        *("Merge commit from fork", "Merge remote branch 'dev/tax'", "Merged."),
        "Merge branch 'tax' into 'main'\n\nSee merge request acme/shop!6",
        f"Merge pull request #6 in S/s from a to b\n\n* commit '{'a1' * 20}':\n  Round the total",
    ],
)
def test_a_merge_that_says_nothing_takes_its_title_from_the_branch(shop, repo, message):
    repo.git("switch", "-qc", "topic")
    shop.fix("Round the total")
    repo.git("switch", "-q", "main")
    repo.merge("topic", message)
    assert [ticket.statement for ticket in shop.mine().tickets] == ["Round the total"]


def test_a_merged_release_branch_is_the_changes_on_it(shop, repo):
    repo.git("switch", "-qc", "stable")
    fixes = [shop.fix("One"), shop.fix("Two")]
    repo.git("switch", "-q", "main")
    fixes.append(shop.fix("Three"))
    repo.merge("stable", "Merge branch 'stable'")
    assert [ticket.fix_commit for ticket in shop.mine().tickets] == fixes[::-1]


def test_years_of_pulling_do_not_overflow_the_stack(shop, repo):
    shop.fix("Round the total")
    stream, tip = [], "refs/heads/main^0"
    for mark in range(1, 1200):
        message = "Merge branch 'main' of example.com:shop"
        stream.append(
            f"commit refs/heads/pulled\nmark :{mark}\ncommitter D <d@example.com> {mark} +0000\n"
            f"data {len(message)}\n{message}\nfrom {shop.start}\nmerge {tip}\n"
        )
        tip = f":{mark}"
    Repository(repo.path / ".git").git("fast-import", "--quiet", stdin="\n".join(stream).encode())
    assert [ticket.title for ticket in shop.mine(branch="pulled").tickets] == ["Round the total"]


def test_each_filter_is_counted_and_printed(shop, repo, bench):
    shop.fix("Too old")
    shop.fix("Bump the tax", author="dependabot[bot]")
    shop.fix('Revert "Round the total"')
    shop.fix("Back out the tax\n\nThis reverts commit 1a2b3c4.")
    repo.commit("Explain", {"docs/conf.py": "", "README.md": "Shop\n"})
    repo.commit("Source", {"shop/cart.py": "a\n"})
    repo.commit("Tests", {"tests/test_cart.py": "a\n", "CHANGES.md": "a\n"})
    shop.fix("Exactly the limit", **{"shop/big.py": "a\n" * 398})
    shop.fix("Just under", **{"shop/large.py": "a\n" * 397})
    repo.commit("Delete", {"shop/cart.py": "b\n", "tests/test_cart.py": None})
    shop.fix("Fixes #12")
    shop.fix('Add coupons (#3)\n\n* Revert "Try floats"\n\nThis reverts commit 1a2b3c4.')
    bench.configure(ticket_after="2026-01-04")
    [report] = bench("mine", "--json").json["repos"]
    assert {name: number for name, number in report["dropped"].items() if number} == {
        **dict.fromkeys(("before_ticket_after", "bot", "docs_only", "no_tests", "no_source"), 1),
        "revert": 2,
        "too_large": 1,
        "no_test_to_run": 1,
        "no_statement": 1,
    }
    assert [ticket.title for ticket in shop.shelf.load()] == ["Add coupons", "Just under"]
    out = bench("mine").out
    assert "shop: 2 tickets from 12 changes" in out
    assert "2  a revert" in out
    assert "Statements: 2 commit." in out


def test_a_change_to_test_data_runs_the_tests_that_read_it_then(shop, repo):
    def change(message, data):
        repo.commit(message, {"shop/cart.py": message, data: message})

    repo.commit(
        "Add", {"tests/test_a.py": 'load("prices.sql")', "tests/test_b.py": '"fixtures/tax"'}
    )
    change("By name", "tests/fixtures/prices.sql")
    change("By folder", "tests/fixtures/tax/eu.json")
    repo.commit("Move", {"tests/test_a.py": None, "tests/test_c.py": "load('prices')"})
    change("After the move", "tests/fixtures/prices.sql")
    change("A snapshot", "tests/__snapshots__/test_b.py.snap")
    change("A syrupy snapshot", "tests/__snapshots__/test_b.ambr")
    change("Unread", "tests/notes/todo.txt")
    found = shop.mine()
    assert {ticket.title: ticket.run_files for ticket in found.tickets} == {
        "By name": ("tests/test_a.py",),
        "By folder": ("tests/test_b.py",),
        "After the move": ("tests/test_c.py",),
        "A snapshot": ("tests/test_b.py",),
        "A syrupy snapshot": ("tests/test_b.py",),
    }
    assert counts(found)["no_test_to_run"] == 1


def test_a_hash_of_digits_is_told_from_a_number_by_the_repo(shop, repo):
    git, tree = Repository(repo.path / ".git"), repo.git("rev-parse", "HEAD^{tree}")
    who = "D <d@example.com> 1 +0000"
    head = f"tree {tree}\nparent {shop.start}\nauthor {who}\ncommitter {who}\n\n"
    texts = (f"{head}{number}\n".encode() for number in range(10_000))
    text = next(t for t in texts if sha1(b"commit %d\0%b" % (len(t), t)).hexdigest()[:7].isdigit())
    digits = git.line("hash-object", "-wt", "commit", "--stdin", stdin=text)[:7]
    repo.git("merge", "-q", "--ff-only", digits)
    repo.git("tag", "20260101")
    shop.fix(f"It loses 1234567 cents on 20260101 ({digits})\n\nIt broke in `{shop.start[:9]}`.")
    [ticket] = shop.mine().tickets
    assert ticket.statement == "It loses 1234567 cents on 20260101\n\nIt broke."


def test_a_topic_branch_whose_commits_name_one_issue_is_one_change(shop, repo):
    repo.git("switch", "-qc", "topic")
    repo.commit("Show the tax bug (#4)", {"tests/test_tax.py": "assert 1\n"})
    repo.commit("Add the tax (#4)", {"shop/tax.py": "rate = 1\n"})
    repo.git("switch", "-q", "main")
    merge = repo.merge("topic", "Merge pull request #6 from dev/topic")
    assert [(t.base_commit, t.fix_commit) for t in shop.mine().tickets] == [(shop.start, merge)]


def test_odd_file_names_survive(shop, repo):
    names = ("tests/test_é $(x).py", "tests/test_a\tb\n.py", "tests/test_\udcff.py")
    repo.commit(
        "Odd", {"shop/a b.py": "x\n", "shop/logo.png": b"\0\1", **dict.fromkeys(names, "y\n")}
    )
    shop.mine()
    [ticket] = shop.shelf.load()
    assert (set(ticket.run_files), ticket.changed_lines) == (set(names), 4)


def test_mining_again_keeps_what_is_calibrated_and_only_reads_the_repo(shop, repo):
    old = shop.fix("Old")
    shop.mine()
    shop.admit(body="Edited by hand.")
    new = shop.fix("New")
    files = list(read_folder(repo.path / ".git"))
    first, second = shop.mine(target=1).tickets
    assert (first.fix_commit, first.admitted) == (new, False)
    assert (second.fix_commit, second.admitted, second.body) == (old, True, "Edited by hand.")
    assert shop.mine().tickets == (first, second)
    assert list(read_folder(repo.path / ".git")) == files


def test_a_shallow_clone_and_an_empty_repo_are_explained(shop, repo, tmp_path, capsys):
    for title in ("One", "Two", "Three"):
        shop.fix(title)
    repo.git("clone", "-q", "--depth=2", repo.path.as_uri(), str(tmp_path / "shallow"))
    assert [t.title for t in shop.mine(clone_url=str(tmp_path / "shallow")).tickets] == ["Three"]
    assert "git fetch --unshallow" in capsys.readouterr().err
    with pytest.raises(InputError, match="has no commits"):
        shop.mine(clone_url=str(Repo(tmp_path / "empty").path))


def test_strings_are_looked_for_exactly_as_they_are(repo):
    held = [r'open(r"Version\Explorer") as key:', r"a\E.*\Qb", "\\\\", "naïve (x", "[a-z]+"]
    commit = repo.commit("Start", {"a.py": "\n".join(held)})
    others = [r'open(r"Version\Explorer") as door:', r"a\Eb", "[a-z]*"]
    assert Repository(repo.path / ".git").containing(commit, held + others) == set(held)
