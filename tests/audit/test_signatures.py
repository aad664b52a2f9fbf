"""What reading alone finds in code and prose, and what it must leave alone."""

import pytest

from tests.audit.sample import python


@pytest.mark.parametrize(
    ("code", "line", "kind", "suggestion"),
    [
        ("shop.Carts('a')", 2, "unknown_api", "`Cart`"),
        ("from shop import (\n    Cart,\n    chekout,\n)", 4, "unknown_api", "`checkout`"),
        ("from shop import Text", 2, "unknown_api", "`shop.fields.Text`"),
        ("import shop\nshop.render()", 3, "unknown_api", ""),
        ("import shop.field", 2, "unknown_api", "`fields`"),
        ("import shop as s\nc = s.Cart('a')\nc.ad('x')", 4, "unknown_api", "`add`"),
        ("from shop import *\nwith Cart('a') as c:\n    c.remove(1)", 4, "unknown_api", ""),
        ("shop.checkout(c).totl", 2, "unknown_api", "`total`"),
        ("r = await shop.Cart('a').pay()\nr.rendre()", 3, "unknown_api", "`render`"),
        ("def f(c: shop.Cart):\n    c.empty()", 3, "unknown_api", ""),
        ("shop.Cart(\n    'a',\n    curency='USD',\n)", 4, "wrong_keyword", "`currency`"),
        ("shop.Cart(ownr='a')", 2, "wrong_keyword", "`owner`"),
        ("shop.fields.Code(upper=True, sise=2)", 2, "wrong_keyword", "`size`"),
        ("class Mine(shop.Cart):\n    pass\nMine('a', colour=1)", 4, "wrong_keyword", ""),
        ("shop.Cart('a', colour=1, ...)", 2, "wrong_keyword", ""),
        ("shop.Cart('a').add()", 2, "missing_argument", ""),
        ("shop.Cart('a', 'USD')", 2, "extra_argument", ""),
        ("def checkout(cart, retries=5): ...", 2, "stale_default", ""),
        (">>> with open('a') f:\n...     pass", 2, "syntax_error", ""),
        ("class A:\n    a = 1\n\n        b = 2", 5, "syntax_error", ""),
        ("prices = {\n    'a': 1\n    'b': 2,\n}", 3, "syntax_error", ""),
        ("receipt = 1\nprint(reciept)", 3, "undefined_name", "`receipt`"),
    ],
)
def test_a_fault_in_code_is_critical(audit, code, line, kind, suggestion):
    [finding] = audit(python(code), "signatures").findings
    assert (finding.line, finding.kind, finding.severity) == (line, kind, "critical")
    assert finding.suggestion == (f"Did you mean {suggestion}?" if suggestion else "")


@pytest.mark.parametrize(
    ("page", "kind"),
    [
        (python("shop.total_of(cart)"), "deprecated"),
        (python("shop.Basket('a')"), "deprecated"),
        (python("shop.fields.Text(missing=1)"), "deprecated"),
        (python("shop.fields.Text(load_from='a')"), "ignored_keyword"),
        (python("def a(n): ...", "def check(self, value):\n    return n > 0"), "undefined_name"),
        (python("Cart('a', colour=1)"), "wrong_keyword"),
        (python("c = shop.Cart('a')") + "# Later\n" + python("c.fly()"), "unknown_api"),
        (python("shop.checkout(c).add_all([])"), "unknown_api"),
        (python("127.0.0.1 shop.localhost"), "syntax_error"),
        ({"a.rst": ".. class:: shop.Plugin\n"}, "unknown_api"),
        ({"a.rst": ".. data:: shop.Hook\n", "b.rst": ":class:`shop.Hook`"}, "unknown_api"),
        ("## `shop.Trolley`\n\n`Trolley` was replaced.", "unknown_api"),
        ("Previously, you wrote:\n\n" + python("shop.Trolley()"), "unknown_api"),
        ("Define `shop.Cart.render()`.", "unknown_api"),
        ("## `Cart`\n\n* `def .empty()` - None\n", "unknown_api"),
        ("With `shop.checkout`, `retries` defaults to 5.", "stale_default"),
        ("## `checkout`\n\n| Name | Default |\n|-|-|\n| `retries` | `5` |\n", "stale_default"),
    ],
)
def test_a_doubt_is_a_warning(audit, page, kind):
    assert [(f.kind, f.severity) for f in audit(page, "signatures").findings] == [(kind, "warning")]


@pytest.mark.parametrize(
    ("files", "line", "kind"),
    [
        ({"a.md": "Text,\nthen `shop.Trolley`."}, 2, "unknown_api"),
        ({"a.md": "## `checkout(cart, retries=1)`"}, 1, "stale_default"),
        ({"a.md": "::: shop.Cart\n    :members: add empty\n"}, 1, "unknown_api"),
        ({"a.rst": "Text,\nthen :meth:`~shop.Cart.empty`.\n"}, 2, "unknown_api"),
        ({"a.rst": ".. currentmodule:: shop\n\n.. autofunction:: refund\n"}, 3, "unknown_api"),
        ({"a.rst": ".. function:: shop.connect(host, port=8080)\n"}, 1, "stale_default"),
    ],
)
def test_a_fault_in_prose_is_critical(audit, files, line, kind):
    [finding] = audit(files, "signatures").findings
    assert (finding.line, finding.kind, finding.severity) == (line, kind, "critical")


@pytest.mark.parametrize(
    "page",
    [
        python("shop.checkout(c).total\nshop.Cart('a').items\nshop.optional.anything"),
        python("from shop import Chart, Line"),
        python("from shop import Till\n# ImportError: cannot import name 'Till'"),
        python("def hook(c):\n    c.seen = True", "shop.Cart('a').seen"),
        python("shop.Cart(*args)\nshop.Cart(**options)\nshop.Cart(...)"),
        python("shop.Cart.add(cart, 'x', 2)\nshop.fields.Code(upper=True, size=2)"),
        python("c = shop.Cart('a')\nc = other()\nc.fly()"),
        python("c = shop.Cart('a')\ndef f(c):\n    c.fly()\n[c.fly() for c in birds]"),
        python("if a:\n    c = bird()\nelse:\n    c = shop.Cart('a')\nc.fly()"),
        python("c = shop.Cart('a')\nc.note = 1\nc.note"),
        python("shop.add_all([])") + "Call `shop.add_all()`.",
        python("shop = Mall()\nshop.open()"),
        python("from mall import Cart\nCart(colour=1)"),
        python("class Mine(shop.Cart):\n    def __init__(self): ...\nMine().fly()"),
        python("try:\n    from shop import Old\nexcept ImportError:\n    pass"),
        python(">>> shop.Cart()\nTraceback (most recent call last):\nTypeError: no owner"),
        python("# Wrong:\nshop.Cart()"),
        python("user = content = 1\nprint(user2, users, context, database)"),
        python("import shop\n...\n    rows = shop.price('tea')\nreturn rows"),
        python("from shop import # what you need", "key = # yours"),
        "Begin to type `shop.Rec`... and choose.",
        "`shop.Cart` logs to a `logging.Logger`.",
        python("@decorator", "def handle(request):\n    # your code", "'a': 1,\n'b': 2,"),
        python("connect(<your host>)", "$ pip install shop", "except ValueError:\n    pass"),
        python(">>> with a as b:\n>>>     print(b)\n>>> d = {\n    1: 2,\n}"),
        "<!-- bench: skip -->\n" + python("shop.Nothing("),
        "`shop.Trolley` was removed. Edit `shop.toml`, or see `os.nothing()`.",
        "With `shop.checkout`, `retries` defaults to 3.",
    ],
)
def test_sound_docs_have_no_findings(audit, page):
    assert audit(page, "signatures").findings == ()


def test_an_upgrade_guide_may_show_old_names_but_not_bad_syntax(audit):
    findings = audit({"upgrading.md": python("shop.Trolley()", "a = = f()")}, "signatures").findings
    assert [(f.kind, f.severity) for f in findings] == [
        ("syntax_error", "critical"),
        ("unknown_api", "info"),
    ]
