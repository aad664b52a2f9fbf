import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark.tickets.statements import MAX_STATEMENT_CHARS, TicketStatement, clean

HASH = "1a2b3c4d5e6f7a8b9c0d1a2b3c4d5e6f7a8b9c0d"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Round the total (#123)", "Round the total"),
        ("Round the total (fixes #1, #2)", "Round the total"),
        ("Round the total closes #7 (#8)", "Round the total"),
        ("Round the total. This fixes #12.", "Round the total."),
        ("Round the total. Fixes #1 Fixes #2", "Round the total."),
        ("Fixed #123 -- Rounded the total.", "Rounded the total."),
        ("Fixed #1, #2 -- Rounded the total.", "Rounded the total."),
        ("Round it\n\nFix acme#3111\nCloses acme/shop#4\nRefs GH-5", "Round it"),
        ("Round it, see issue 255", "Round it"),
        ("Round it (fixes #1, refs #2)", "Round it"),
        ("Issue #9: Cents are lost", "Cents are lost"),
        ("Round it - fixes #9", "Round it"),
        ("Round it. This partially fixes #9.", "Round it."),
        ("Add `a\nb` (PR #9) and `c`", "Add `a\nb` and `c`"),
        ("Fixed issue#72", ""),
        ("It broke in 1a2b3c4 and stayed so", "It broke and stayed so"),
        ("It broke (!41)", "It broke"),
        ("Round it\n\nResolves: https://example.com/acme/shop/issues/9", "Round it"),
        ("As [the fix](https://example.com/acme/shop/pull/9) does", "As  does"),
        (f"Round it\n\n(cherry picked from commit {HASH})", "Round it"),
        ("Round it\r\n\r\nSigned-off-by: Dev <dev@example.com>\r\n", "Round it"),
        ("Round it\n\n# Conflicts:\n#\tshop/cart.py\n#\tshop/tax.py\n\nTwice", "Round it\n\nTwice"),
        ("Round it\n\n* Merge branch 'main' into round", "Round it"),
        (f"Round it\n\nhttps://example.com/acme/shop/commit/{HASH}", "Round it"),
        (f"Round it\n\nThis reverts commit {HASH}.", "Round it"),
        ("Round it\n\nRelates to #15\nAddresses GHSA-abcd-2345-wxyz", "Round it"),
        ("Round it [#12] (from #13)", "Round it"),
        ("Round it\n\ncloses :issue:`430`", "Round it"),
        ("Round it - refs #587", "Round it"),
        ("Issue-320: Round it", "Round it"),
        ("Fixed Ticket 74. Round it", "Round it"),
        ("Round it\n\nCo-authored-by: Dev\n<dev@example.com>\nSeen-by: A <a@b.c>", "Round it"),
        ("Round it\n\nhttps://claude.ai/code/session_01\n\n--HG--\nbranch : trunk", "Round it"),
        ("SHOP-12: Round it", "Round it"),
        ("SHOP-12 Round it", "Round it"),
        ("Round it (#12 via #13)", "Round it"),
        ("[SHOP-12] Round it as SHOP-12 asks", "Round it as asks"),
        ("fix(SHOP-12): round it", "fix: round it"),
        ("Read UTF-8 (SHOP-12, TAX2-7) (#5)", "Read UTF-8"),
        ("Round it. Fixes SHOP-12 and SHOP-13.", "Round it."),
        ("Round it\n\nJira: SHOP-12\nRefs: SHOP-13\nSHOP-14", "Round it"),
        ("Round it, see https://acme.example/browse/SHOP-12", "Round it"),
        ("Escape it (CVE-2026-12345)", "Escape it"),
        ("It broke in commit 1234567 and stayed so", "It broke and stayed so"),
        ("Round it, see github.com/acme/shop/pull/9 <https://example.com/a/b/pull/9>", "Round it"),
        ("It broke in acme/shop@1a2b3c4 (acme/shop!12)", "It broke"),
        ("Merged PR 12: Round it\n\nRelated work items: #1, #2\nBug: 345", "Round it"),
        ("Pull request #2: SHOP-1 Round it\n\nMerge in S/a from fix/SHOP-1 to main", "Round it"),
        ("Merged in fix/x (pull request #2)\n\nRound it\n\nSee merge request a/b!2", "Round it"),
        ('Round it\r\rFixes: 1a2b3c4d5e6f ("Add cents")\rPiperOrigin-RevId: 123', "Round it"),
        ("Merge commit from fork\n\nRound it", "Round it"),
        ("Merge pull request from GHSA-abcd-2345-wxyz", ""),
        ("<!-- Describe\nthe `bug` -->\nIt \x1b[31mbroke", "It broke"),
        (f"```\ngit show {HASH}\n```", "```\ngit show\n```"),
    ],
)
def test_pointers_to_the_fix_are_removed(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "The colour `#123456` is refused",
        "This fails:\n\n```html\n<!-- kept -->\ncolor: #112233; id = 1a2b3c4d\n```",
        "This fails:\n\n    paint(#112233)  #1\n\nevery time",
        "~~~\nSELECT 1 FROM #1\n~~~",
        "Call total() or `items[]`, then close()",
        "It is defaced at 0x7f3a2b1c9d00, with 12345678 rows",
        "See https://example.com/docs/tax#rounding for the rule",
        "The entity &#160; and an issue 2.5 times as large",
        "UTF-8: skip the mark\n\nFixes SHA-256. See RFC-3339.\n\nUse a checksum (CRC-32)",
        "SKU-123 is refused, and so is `[SKU-124]`. Fix SKU-125 lookups",
        "Add Ed25519 keys, and read 1e100000 and 0.1234567e5",
        "b'deadbeef01' hashes to d41d8cd98f00b204e9800998ecf8427e, in colour #336699",
        "GET https://example.com/api/issues/list says bad argument #1",
        "It cannot commit 1000000 rows",
        "It closes the file and fixes the total",
        "Since 2.0 it should return []",
        "In 3.1 the default is ().",
        "The colour #000000 is refused when I issue 2 requests",
        "```\nX-Powered-By: Shop\nsort-by: name\nMerge branch 'tax'\n```",
    ],
)
def test_what_describes_the_problem_stays(text):
    assert clean(text) == text


def test_a_squash_loses_its_repeats_and_housekeeping():
    body = (
        "* Round the total\n\n* Cents were lost\n\n* PR feedback 2\n\n* fixup\n\n* cents were lost"
    )
    told = TicketStatement.of_commit("Round the total (#5)", body)
    assert (told.title, told.body) == ("Round the total", "* Cents were lost")


@pytest.mark.parametrize(
    "noise",
    [
        "Update shop/cart.py",
        "Add changelog entry",
        "Apply suggestions from code review",
        "fixup! Round the total",
        "[pre-commit.ci] auto fixes\n\nfor more information, see https://pre-commit.ci",
    ],
)
def test_a_squash_loses_what_tools_wrote(noise):
    assert TicketStatement.of_commit("Round the total", f"* {noise}\n\n* Cents").body == "* Cents"


def test_a_key_in_the_title_is_known_in_the_body():
    told = TicketStatement.of_commit("SHOP-12 round it", "Cents are lost, as in SHOP-12 and SKU-1")
    assert (told.title, told.body) == ("round it", "Cents are lost, as and SKU-1")


def test_a_key_that_the_title_is_about_stays():
    told = TicketStatement.of_commit("INV-10 was issued twice", "It follows INV-10.")
    assert (told.title, told.body) == ("INV-10 was issued twice", "It follows INV-10.")


def test_the_body_stands_in_for_a_title_that_only_points():
    told = TicketStatement.of_commit("Fixes #5", "Cents are lost\nwhen rounding")
    assert (told.title, told.body) == ("Cents are lost", "when rounding")


@pytest.mark.parametrize(
    "piece", [" ", "a.", "[", "<!--", "http://", "#1, ", "a1", "\n\n    ", "AB-1 "]
)
def test_a_huge_text_is_cut(piece):
    assert len(clean("x1" + piece * 50_000 + "x")) <= MAX_STATEMENT_CHARS


@given(
    st.lists(
        st.sampled_from(
            ["total", "Fixes", "#41", "(#41)", "PR 41", "a/b#41", HASH, ".", "\n", "in"]
        )
    )
)
def test_no_pointer_survives_in_prose(words):
    cleaned = clean(" ".join(words))
    assert "41" not in cleaned
    assert HASH[:7] not in cleaned
    assert cleaned.count("total") == words.count("total")


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("Fix total_cents#12 on refunds", "Fix total_cents on refunds"),
        ("Fix ctx.close #12", "Fix ctx.close"),
        ("Keep ctx.refs (#3)", "Keep ctx.refs"),
        ("Rename pr_2 and issue_1234 (#5)", "Rename pr_2 and issue_1234"),
        ("Keep the PR2 robot and ace2005 in C#9", "Keep the PR2 robot and ace2005 in C#9"),
        ("Add polling (SEP-1699) (#16)", "Add polling (SEP-1699)"),
        ("INT-8: quantize", "INT-8: quantize"),
        ("Fix to_text, see acme/my_shop#4 and github.com/a/b_c/pull/9", "Fix to_text"),
        ("Fix to_text, broken in abc1234", "Fix to_text, broken"),
        ("[PR #12/abc12345 backport][2.x] Fix to_text (#14)", "Fix to_text"),
        ("[backport] [to_text] Keep cents", "[to_text] Keep cents"),
    ],
)
def test_a_title_loses_its_pointers_and_no_identifier(subject, title):
    assert TicketStatement.of_commit(subject, "").title == title


def test_a_sha256_commit_is_removed_if_the_repo_has_it():
    commit, checksum = "1a" * 32, "2b" * 32
    told = TicketStatement.of_commit("Round it", f"It broke in {commit} for {checksum}")
    assert told.without_commits(lambda words: words & {commit}).body == f"It broke for {checksum}"
