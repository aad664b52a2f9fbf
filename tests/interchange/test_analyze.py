import pytest

from tests.interchange.counts import DOC_WIKI, counts_of, pairs

HEADER = "ticket,arm,passed"
PLANNED = f"{HEADER},place,planned_tickets,settled_tickets,margin"


@pytest.fixture
def analyze(bench, call):
    def run(lines, *flags, code=0):
        bench.write({"results.csv": "\n".join(lines) + "\n"})
        done = call("analyze", "results.csv", "--json", *flags, code=code)
        return done.err if code else done.json["experiments"]

    return run


def rows(counts, prefix="", arms=("baseline", "docs")):
    return [
        f"{prefix}{number},{arm},{passed}"
        for number, pair in enumerate(pairs(counts))
        for arm, passed in zip(arms, pair, strict=True)
    ]


def test_doc_wikis_pooled_counts_are_inconclusive(analyze):
    lines = [row for name, counts in DOC_WIKI.items() for row in rows(counts, f"{name}/")]
    [pooled] = analyze([HEADER, *lines])
    [found] = pooled["comparisons"]
    assert counts_of(pooled) == (51, 6, 3, 32)
    assert [round(100 * found[key], 1) for key in ("difference", "low", "high")] == [
        -3.3,
        -11.2,
        4.1,
    ]
    assert (found["verdict"], pooled["look"], pooled["z"]) == ("inconclusive", "planned", 2.05)
    [wide] = analyze([HEADER, *lines], "--margin", 0.15)
    assert wide["comparisons"][0]["verdict"] == "equivalent"


def test_experiments_in_one_file_stay_apart(analyze):
    lines = [row for name, counts in DOC_WIKI.items() for row in rows(counts, f"{name},")]
    found = analyze([f"experiment,{HEADER}", *lines])
    assert {each["name"]: counts_of(each) for each in found} == DOC_WIKI


def test_the_baseline_can_have_any_name_but_is_never_guessed(analyze):
    lines = [HEADER, *rows((1, 0, 9, 2), arms=("Without", "with"))]
    assert "--baseline" in analyze(lines, code=2)
    assert counts_of(analyze(lines, "--baseline", "without")[0]) == (1, 0, 9, 2)
    assert counts_of(analyze(lines, "--baseline", "with")[0]) == (1, 9, 0, 2)


def test_a_gap_is_missing_and_neither_fails_nor_hides_later_tickets(analyze):
    [found] = analyze([HEADER, "a,baseline,1", "b,baseline,1", "b,docs,NA", *rows((3, 0, 1, 0))])
    assert counts_of(found) == (3, 0, 1, 0)
    assert found["missing"] == [
        {"arm": "docs", "cause": "absent", "trials": 1},
        {"arm": "docs", "cause": "blank", "trials": 1},
    ]


def test_repeats_do_not_count_as_more_tickets(analyze):
    once = rows((4, 1, 5, 2))
    [single], [tripled] = analyze([HEADER, *once]), analyze([HEADER, *once * 3])
    for key in ("pairs", "difference", "low", "high"):
        assert tripled["comparisons"][0][key] == pytest.approx(single["comparisons"][0][key])


def test_a_spreadsheets_spelling_gives_the_same_cost_ratio(analyze):
    lines = ["Results", "Ticket;Arm;Passed;Cost (USD);Tokens"]
    for n in range(12):
        lines += [f"#{n};Baseline;PASS;$2,00;1.250", f"#{n};docs;no;1,50 USD;3.000"]
    [found] = analyze(lines)
    ratios = found["comparisons"][0]["ratios"]
    assert counts_of(found) == (0, 12, 0, 0)
    assert ratios["cost_usd"]["ratio"] == pytest.approx(0.75)
    assert ratios["tokens"]["docs_total"] == 36_000


@pytest.mark.parametrize("seconds", ["1,187.3", "1.187,3", "1\xa0187,30", "1'187.3", "1187,3"])
def test_thousands_before_decimals_are_read(analyze, seconds):
    [found] = analyze([f"{HEADER},seconds", "1,baseline,1,5", f'1,docs,1,"{seconds}"'])
    assert found["comparisons"][0]["ratios"]["seconds"]["docs_total"] == 1187.3


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER], "no rows"),
        (["ticket,arm", "1,docs"], "header"),
        ([HEADER, "1,baseline,1"], "only the arm `baseline`"),
        ([HEADER, "1,baseline,1", "1,docs,error"], "results.csv:3: `passed` is 'error'"),
        ([HEADER, ",baseline,1"], "`ticket` is empty"),
        ([HEADER, *rows((2, 0, 0, 0)), "0,docs,0"], "results.csv:6: ticket `0`"),
        ([HEADER, *rows((3, 0, 0, 0)), "9,baseline,1", "9,dcos,0"], "results.csv:9: arm 'dcos'"),
        ([f"{HEADER},cost_usd", "1,baseline,1,-2"], "`cost_usd` cannot be -2"),
        ([f"{HEADER},turns", "1,baseline,1,12.000", "1,docs,1,"], "could be 12 or 12000"),
        ([PLANNED, "1,docs,1,1,9,1,0.1", "2,docs,1,2,8,1,0.1"], "`planned_tickets` differs"),
        ([f"{HEADER},seconds", "1,baseline,1,1.187.3"], "plain number"),
        ([PLANNED, "1,docs,1,1,9,0,0.1"], "no settled ticket"),
        ([PLANNED, "1,docs,1,1,9,1,10"], "`margin` is 10"),
        ([f"{HEADER},repeat", "1,docs,1,0"], "from 1"),
        ([f"{HEADER},repeat", "1,docs,1,1", "1,docs,0,1"], "also on line 2"),
        ([f"{HEADER},repeat", "1,baseline,1,1", "1,a,1,2", "1,a.2,0,1"], "another's repeat"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(analyze, lines, message):
    assert message in analyze(lines, code=2)
