"""Grading statements, and making them fair with no model."""

import pytest

from benchmark.git import open_clone
from benchmark.tickets.additions import INTERFACE_HEADING, FixAdditions
from benchmark.tickets.detail import CASES_HEADING, CHANGELOG_HEADING
from tests.support.inline import inline
from tests.support.repos import Link

CART = """\
class Cart:
    def total(self, items):
        return sum(items)
"""
ROUNDED = CART.replace(
    "return sum(items)", "whole_cents = round(sum(items) * 100)\n        return 1"
)
CHECK = "def test_total():\n    assert Cart().total([0.1, 0.2]) == 0.3\n"
SYMPTOM = (
    "`Cart.total` returns 0.30000000000000004 when the prices are 0.1 and 0.2, instead of 0.3."
)
MENDED = "Fix `Cart.total` giving a wrong sum when the prices are 0.1 and 0.2"


@pytest.fixture
def mine(shop, repo):
    """Commits one fix to the cart, and gives its ticket."""
    repo.commit("Add a cart", {"shop/cart.py": CART, "CHANGES.md": "- Carts have a total.\n"})

    def commit_and_mine(message, source=ROUNDED, test=CHECK, statements="fair", **files):
        repo.commit(message, {"shop/cart.py": source, "tests/test_cart.py": test, **files})
        return shop.mine(statements=statements).tickets[0]

    return commit_and_mine


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        (f"Totals are a cent off\n\n{SYMPTOM}", "fair"),
        ("Calling total with prices 0.1 and 0.2 returns a wrong number of cents", "fair"),
        ("Calling total with 0.1 and 0.2 returns a wrong number of cents", "too_thin"),
        ("Lock-step totals give an internal error when prices have fractions", "fair"),
        ("Fix total", "too_thin"),
        ("Allow fractional prices in totals; add receipts for members", "too_thin"),
        (f"Do not use floats in the total\n\n{SYMPTOM}", "tells_fix"),
        ("Improve cart total price rounding logic overall", "too_thin"),
        (f"Use round() in the total\n\n{SYMPTOM}", "tells_fix"),
        (f"Totals are a cent off\n\n{SYMPTOM} The fix is to round the sum.", "tells_fix"),
        (f"Totals are a cent off\n\n{SYMPTOM} It lacks `whole_cents`.", "tells_fix"),
        (f"Totals are a cent off\n\n{SYMPTOM} See cart.py.", "tells_fix"),
        (f"chore: tidy the cart\n\n{SYMPTOM}", "no_behaviour_change"),
        ("Format using ruff", "no_behaviour_change"),
    ],
)
def test_every_statement_is_graded_and_by_default_none_is_changed(mine, message, kind):
    ticket = mine(message, statements="any")
    assert (ticket.statement_class, ticket.statement) == (kind, message)


@pytest.mark.parametrize(
    "change",
    [
        "The fix is to round the sum. That fails only for huge carts.",
        "Round into `whole_cents` when summing.",
        "Use `round` instead.",
        "## Changes\n\n- It now rounds when it sums",
        "I tried it when the shop was shut.",
        "```diff\n+ rounded\n```",
        "* Add a test that fails without this\n\n* Update docs",
    ],
)
def test_what_describes_the_change_is_dropped(mine, change):
    ticket = mine(f"Totals are a cent off\n\n{SYMPTOM}\n\n{change}")
    assert (ticket.statement_class, ticket.body) == ("fair", SYMPTOM)
    assert change in ticket.original_body


def test_the_changelog_fills_a_thin_message(mine):
    entry = f"- {SYMPTOM} ([#12](https://example.com/a/b/pull/12))\n- Carts have a `total`.\n"
    ticket = mine("Fix total", **{"CHANGES.md": entry})
    assert ticket.statement_class == "fair"
    assert ticket.body == f"Once this is done, the changelog will say:\n\n> {SYMPTOM}"


@pytest.mark.parametrize(
    ("path", "entry"),
    [
        ("ChangeLog", f"* {SYMPTOM}\n\n  Closes #12\n"),
        ("NEWS.md", f"- {SYMPTOM} Fixes [#12].\n\n[#12]: https://example.com/12\n"),
        (
            "news/12-cents",
            f"### Added\n\n* <news item>\n\n### Fixed\n\n* {SYMPTOM} (#12 via #13)\n",
        ),
        ("shop/changelog.d/12.fix", f"{SYMPTOM} :bug:`12` -- by :user:`ann`\n"),
        ("docs/history.md", f"- {SYMPTOM} We now use a rounded sum. Thanks to @ann.\n"),
        ("CHANGES.md", f"- {SYMPTOM} (see [#12](../../issues/12))\n"),
        ("docs/versionhistory.rst", f"- {SYMPTOM} (:issue:`12`; PR by @ann)\n"),
        ("docs/release-notes/12.fix.md", f"{SYMPTOM[:-1]}, as reported in `issue 12`_.\n"),
    ],
)
def test_a_changelog_is_not_source_and_gives_only_its_words_on_behaviour(mine, path, entry):
    ticket = mine("Fix total", **{path: entry})
    assert ticket.src_files == ("shop/cart.py",)
    assert (ticket.statement_class, ticket.body) == ("fair", f"{CHANGELOG_HEADING}\n\n> {SYMPTOM}")


@pytest.mark.parametrize(
    ("role", "name"), [(":rfc:`3986`", "RFC 3986"), ("{pep}`327#rounding`", "PEP 327")]
)
def test_a_changelog_keeps_the_standard_that_it_names(mine, role, name):
    ticket = mine("Fix total", **{"NEWS.md": f"- {SYMPTOM[:-1]}, against {role}.\n"})
    assert ticket.body.endswith(f"instead of 0.3, against {name}.")


def test_code_in_a_folder_named_news_is_source_and_no_changelog(mine):
    ticket = mine("Fix total", **{"news/views.py": f"# Prices\n- {SYMPTOM}\n"})
    assert (ticket.src_files, ticket.body) == (("news/views.py", "shop/cart.py"), "")


@pytest.mark.parametrize(
    ("title", "stays"),
    [
        ("Use whole cents", False),
        ("Quantise the sum before it is handed back", False),
        ("Fix an error in totals", False),
        ("Quantise for `Till.close`", False),
        ("Quantise for `till_roll`", True),
        ("chore: tidy the cart", True),
    ],
)
def test_a_full_changelog_entry_replaces_a_title_that_may_tell_the_fix(mine, shop, title, stays):
    ticket = mine(title, test=f"{CHECK}    assert till_roll\n", **{"CHANGES.md": f"- {SYMPTOM}\n"})
    assert ticket.title == (title if stays else SYMPTOM.rstrip("."))
    assert ticket.original_body == ("" if stays else title)
    shop.admit()
    assert shop.mine().tickets[0].statement == ticket.statement


def test_several_entries_give_no_title_and_are_too_thin(mine):
    entries = f"- Cart totals no longer fail with no items.\n- {SYMPTOM}\n"
    ticket = mine("Quantise the sum", **{"CHANGES.md": entries})
    assert (ticket.title, ticket.statement_class) == ("Quantise the sum", "too_thin")
    assert ticket.fairness.reason == "its changelog tells of several changes"


def test_an_entry_in_two_changelogs_is_one(mine):
    ticket = mine("Fix total", **dict.fromkeys(["CHANGES.md", "NEWS.md"], f"- {SYMPTOM}\n"))
    assert (ticket.statement_class, ticket.body) == ("fair", f"{CHANGELOG_HEADING}\n\n> {SYMPTOM}")


@pytest.mark.parametrize(
    ("entry", "kept"),
    [
        (f"{MENDED}. The sum was never rounded.", f"{MENDED}."),
        (f"Fix the cart total. {SYMPTOM}", f"Fix the cart total. {SYMPTOM}"),
    ],
)
def test_an_entry_ends_once_it_has_told_the_fault(mine, entry, kept):
    ticket = mine("Fix total", **{"CHANGES.md": f"- {entry}\n"})
    assert ticket.body == f"{CHANGELOG_HEADING}\n\n> {kept}"


def test_a_message_adds_nothing_to_a_changelog_entry(mine):
    entry = "Cart totals no longer fail."
    ticket = mine(f"Fix total\n\n{SYMPTOM}", **{"CHANGES.md": f"- {entry}\n"})
    assert ticket.body == f"{CHANGELOG_HEADING}\n\n> {entry}"


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"shop/till.py": "OPEN = 1\n"}, "it only sums up a change to 2 source files"),
        ({"tests/a.txt": "1\n"}, ""),
        ({"tests/a.txt": "1\n", "tests/b.txt": "2\n"}, "it only sums up a change to 3 test files"),
    ],
)
def test_a_message_stands_only_for_a_change_in_one_place(mine, files, reason):
    assert mine(f"Totals are off\n\n{SYMPTOM}", **files).fairness.reason == reason


@pytest.mark.parametrize(
    ("subject", "lines", "kind"),
    [
        ("The sum", 40, "fair"),
        ("The sum", 41, "too_thin"),
        ("`Cart.total`", 60, "fair"),
        ("`Cart.total`", 61, "too_thin"),
    ],
)
def test_a_message_stands_for_more_lines_if_it_names_what_is_tested(mine, subject, lines, kind):
    message = f"Totals are off\n\n{SYMPTOM.replace('`Cart.total`', subject)}"
    ticket = mine(message, **{"docs/cart.md": "Prose.\n" * (lines - 5)})
    assert (ticket.changed_lines, ticket.statement_class) == (lines, kind)


def test_a_title_that_tells_the_fix_is_unfair_with_nothing_to_replace_it(mine):
    ticket = mine("Use whole cents", **{"CHANGES.md": "- Better totals for the cart.\n"})
    assert (ticket.title, ticket.statement_class) == ("Use whole cents", "tells_fix")


def test_the_new_tests_cases_say_what_a_title_leaves_open(mine):
    test = CHECK.replace(":\n", ':\n    """Check that a tenth and a fifth should be 0.3."""\n')
    ticket = mine(
        "Handle fractional prices in the total of a big cart that several members share", test=test
    )
    assert ticket.body == f"{CASES_HEADING}\n\n- a tenth and a fifth should be 0.3"
    assert ticket.statement_class == "fair"


@pytest.mark.parametrize(
    ("test", "kind"),
    [(CHECK, "fair"), (CHECK + "    till.assert_called_once_with(30)\n", "too_thin")],
)
def test_a_message_is_not_enough_for_tests_that_check_a_mock(mine, test, kind):
    title = "Allow fractional prices in the total of a big cart that several members share"
    assert mine(title, test=test).statement_class == kind


def test_a_changed_function_that_only_the_new_tests_call_is_named(mine):
    symptom = "The receipt shows a wrong sum when the prices are 0.1 and 0.2, instead of 0.3."
    ticket = mine(f"Receipts are a cent off\n\n{symptom}")
    assert ticket.body.endswith(":\n\n- `total`, which exists, and which the tests call directly")


@pytest.mark.parametrize(
    ("entry", "test", "kind"),
    [
        ("Totals of 0.1 and 0.2 show a wrong sum when the cart is paid.", CHECK, "too_thin"),
        (SYMPTOM, CHECK, "fair"),
        (
            "Totals of 0.1 and 0.2 show a wrong sum when the cart is paid.",
            CHECK + "assert Cart().total(\n    [1]\n) == 1\n",
            "fair",
        ),
    ],
)
def test_a_change_to_old_tests_needs_the_difference_told(mine, repo, entry, test, kind):
    repo.commit("Test it", {"tests/test_cart.py": "assert Cart().total([1]) == 1\n"})
    assert mine("Fix total", test=test, **{"CHANGES.md": f"- {entry}\n"}).statement_class == kind


def test_an_entry_that_only_says_what_was_mended_is_thin(mine):
    entry = "- Fix the error message for cart total prices, items and whole cents.\n"
    assert mine("Totals", **{"CHANGES.md": entry}).statement_class == "too_thin"


@pytest.mark.parametrize(("words", "kind"), [("", "too_thin"), (" Add `--exact-sum`.", "fair")])
def test_a_flag_needs_a_sentence_on_what_it_is_for(mine, words, kind):
    files = {"CHANGES.md": f"- {SYMPTOM}{words}\n"}
    ticket = mine("Fix total", ROUNDED + 'FLAGS = ["--exact-sum"]\n', 'run("--exact-sum")', **files)
    assert ticket.statement_class == kind


def test_a_message_on_several_lines_is_given_as_far_as_the_tests_need_it(mine):
    source = CART + 'warn(\n    "The till is closed "\n    "until the morning."\n)\n'
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, 'text = "till is closed until the"')
    assert "- The exact text `till is closed until the`" in ticket.body


def test_a_message_that_the_tests_match_with_wildcards_is_given(mine):
    source = CART + 'warn("The till is closed until the morning.")\n'
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, 'match(["ERROR:*till is closed*"])')
    assert ticket.body.endswith("- The exact text `till is closed`")


def test_a_message_that_the_tests_match_with_escapes_is_given_whole(mine):
    source = CART + 'warn("The till is closed. Use `till.open()` first.")\n'
    test = r'match(r"till is closed.*Use `till\.open\(\)`")'
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, test)
    assert "- The exact text `Use `till.open()``" in ticket.body


def test_a_value_is_not_given_by_a_longer_name_that_holds_it(mine, repo):
    repo.commit("Add gift cards", {"shop/cart.py": CART + "class GiftCard: ...\n"})
    source = CART + 'class GiftCard: ...\nLABEL = "Card"\n'
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, 'assert label() == "Card"')
    assert ticket.statement_class == "needs_names"


def test_a_changelog_entry_that_is_a_link_to_another_is_no_entry(mine):
    files = {"changelog.d/2.bugfix.rst": Link("1.bugfix.rst")}
    assert mine(f"Totals are off\n\n{SYMPTOM}", **files).body == SYMPTOM


@pytest.mark.parametrize(
    "hint", ["So 'return sum(items)' is wrong.", "Count cents instead, which is exact."]
)
def test_a_message_ends_where_it_turns_to_the_code(mine, hint):
    assert mine(f"Totals are off\n\n{SYMPTOM} {hint}").body == SYMPTOM


def test_a_dependency_is_neither_a_needed_text_nor_behaviour(mine):
    files = {"pyproject.toml": 'dependencies = ["money_tools >= 2"]\n'}
    test = CHECK + 'NEEDS = "money_tools >= 2"\n'
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", CART, test, **files)
    assert (ticket.statement_class, ticket.body) == ("no_behaviour_change", SYMPTOM)


REFUND = '''
    def refund(
        self,
        amount: int,  # in cents
        reason: str | None = None,
    ) -> bool:
        """Pay an amount back."""
        return amount < self.paid_so_far
'''


@pytest.mark.parametrize(
    ("source", "test", "listed"),
    [
        (
            CART + REFUND,
            "assert Cart().refund(1)",
            "`Cart.refund(self, amount: int, reason: str | None = None) -> bool` in "
            "`shop/cart.py`: Pay an amount back.",
        ),
        (
            CART.replace("items):", "items, tip: float = 0):"),
            "assert Cart().total([], tip=1)",
            "A parameter of `Cart.total`: `tip: float = 0`",
        ),
        (
            CART + "    @property\n    def weight(self) -> int:\n        return 1\n",
            "assert Cart().weight",
            "`@property Cart.weight(self) -> int` in `shop/cart.py`",
        ),
        (
            CART + "    limit: int = 3\n",
            "assert Cart.limit",
            "`Cart.limit: int = 3` in `shop/cart.py`",
        ),
        (
            CART + "def tax(net): return net * 0.19\n",
            "from shop.cart import (\n    tax,\n)",
            "`tax(net)` in `shop/cart.py`",
        ),
        (
            CART + "def on_checkout(cart): pass\n",
            'plugin = "def on_checkout(cart): ..."',
            "`on_checkout(cart)` in `shop/cart.py`",
        ),
        (
            CART + "export function tax(net, rate = 1) { return net * rate; }\n",
            "import { tax } from './cart';",
            "`tax(net, rate = 1)` in `shop/cart.py`",
        ),
        (
            CART + '        raise ValueError(f"The till is closed: {items}")\n',
            'raises(ValueError, match="till is closed")',
            "An error or warning of the class `ValueError`\n- The exact text `till is closed`",
        ),
    ],
)
def test_the_names_that_the_tests_need_are_added_without_their_code(
    mine, shop, source, test, listed
):
    message = f"Totals are a cent off when customers return several goods\n\n{SYMPTOM}"
    assert mine(message, source, test, "any").statement_class == "needs_names"
    shop.admit()
    [ticket] = shop.mine(statements="fair").tickets
    assert ticket.body == f"{SYMPTOM}\n\n{INTERFACE_HEADING}\n\n- {listed}"
    assert (ticket.statement_class, ticket.calibration.unfair) == ("fair", ())
    clone = open_clone(shop.bench.workspace, shop.config.clone_url)
    assert FixAdditions(clone, ticket).leaks_in_statement() == []
    assert shop.mine().tickets == (ticket,)


def test_rust_tests_inside_the_source_need_names_too(mine, shop):
    code = "pub fn tax(net: u32) -> u32 { net / 5 }\n"
    inline_test = "#[cfg(test)]\nmod tests {\n    fn it_works() { super::tax(5); }\n}\n"
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", CART, "#", **{"src/lib.rs": code + inline_test})
    assert ticket.body.endswith(":\n\n- `tax(net: u32) -> u32` in `src/lib.rs`")
    clone = open_clone(shop.bench.workspace, shop.config.clone_url)
    additions = FixAdditions(clone, ticket.replace(body="", run_files=("src/lib.rs",)))
    assert (additions.added, additions.unfair()) == ([code.strip()], ("tax",))


def test_a_private_helper_that_the_tests_call_is_not_given_away(mine):
    source = CART + "def _to_cents(amount):\n    return 1\n"
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, "from shop.cart import _to_cents")
    assert (ticket.statement_class, ticket.body) == ("needs_names", SYMPTOM)


@pytest.mark.parametrize(
    ("source", "test", "missing"),
    [
        (ROUNDED, "assert reply.status_code == 409", "409"),
        (
            ROUNDED,
            'assert (\n    "Sum (rounded)" in page\n), "a message for people"',
            "Sum (rounded)",
        ),
        (ROUNDED + "LIMIT = 4096\n", "assert len(receipt) == 4096", "4096"),
        (ROUNDED + 'copy(f"{name}-old.bak")\n', 'assert name.endswith(".bak")', ".bak"),
        (ROUNDED + "flush_log()\n", 'patch(\n    "shop.cart.flush_log"\n)', "flush_log"),
        (ROUNDED + "flush_log()\n", '@patch("shop.cart.flush_log")', "flush_log"),
    ],
)
def test_what_only_the_tests_expect_holds_a_ticket_back(mine, source, test, missing):
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", source, test)
    assert (ticket.statement_class, ticket.body) == ("needs_names", SYMPTOM)
    assert f"`{missing}`" in ticket.fairness.reason


def test_a_variable_that_the_tests_happen_to_share_is_not_a_needed_name(mine):
    ticket = mine(f"Totals are off\n\n{SYMPTOM}", test="assert receipt.whole_cents")
    assert (ticket.statement_class, ticket.body) == ("fair", SYMPTOM)


def test_a_statement_that_an_experiment_began_with_is_graded_and_never_changed(mine, shop):
    old = mine(f"Totals are off\n\n{SYMPTOM} The fix is to round.", statements="any")
    shop.shelf.save([old.replace(fairness=None)])
    assert shop.mine(statements="fair", in_use={old.id}).tickets == (old,)
    assert shop.mine().tickets[0].body == SYMPTOM


def test_mine_counts_the_classes_and_says_how_to_recover_more(mine, shop, bench):
    mine(f"Totals are off\n\n{SYMPTOM}")
    shop.fix("Fix it")
    printed = inline(bench)("mine").out
    assert "1 fair, 1 too thin, 0 telling the fix, 0 needing names, 0 no behaviour" in printed
    assert "`bench mine --repo shop --rewrite`" in printed
    shop.bench.configure(statements="any")
    assert "set `statements: fair`" in inline(bench)("mine").out
