import pytest

from tests.audit.sample import python


@pytest.fixture
def apis(audit, shared):
    def run(files):
        name = audit(files, "signatures completeness").name
        return {a["name"]: a for a in shared.load(f"runs/_audit/{name}/api_surface.json")["apis"]}

    return run


def levels(apis):
    return {name: api["level"] for name, api in apis.items() if api["level"] != "absent"}


def test_names_are_resolved_and_not_matched_as_text(apis):
    page = "The price of a receipt; `os.connect()`; `shop.Receipt`.\n\n## `checkout()`\n\n"
    assert levels(apis(page + python("from shop import Cart as C\nC('a').add_all([])"))) == {
        "shop.Receipt": "mentioned",
        "shop.checkout": "section",
        "shop.Cart": "example",
        "shop.Cart.add_all": "example",
    }


def test_autodoc_counts_for_the_members_that_it_shows(apis):
    page = (
        ".. autoclass:: shop.Cart\n   :members:\n   :exclude-members: pay, add_all\n\n"
        ".. autoclass:: shop.Receipt\n\n.. automodule:: shop.fields\n   :members: Text\n"
    )
    assert set(levels(apis({"a.rst": page}))) == {
        *("shop.Cart", "shop.Cart.add", "shop.Receipt", "shop.fields.Text")
    }


def test_the_surface_knows_signatures_aliases_and_importance(apis):
    found = apis("Nothing.")
    cart = found["shop.Cart"]
    assert cart["signature"] == "(owner, *, currency='EUR')"
    assert (cart["defined_as"], cart["aliases"]) == ("shop._core.Cart", ["shop.Basket"])
    assert "use checkout" in found["shop.total_of"]["deprecated"]
    ranks = [found[f"shop.{name}"]["importance"] for name in ("Cart", "price", "fields.Text")]
    assert ranks == [9, 8, 2]


def test_the_four_files_agree(audit, shared):
    result = audit(python("shop.total_of(cart)"), "signatures completeness")
    documented, undocumented, surface, analysis = (
        shared.load(f"runs/_audit/{result.name}/{name}.json")
        for name in ("documented_apis", "undocumented_apis", "api_surface", "completeness_analysis")
    )
    assert [api["name"] for api in documented["apis"]] == ["shop.total_of"]
    assert len(undocumented["apis"]) + 1 == len(surface["apis"]) == analysis["total"] == 14
    assert undocumented["apis"][0]["importance"] == 9
    assert [finding["line"] for finding in analysis["deprecated_still_taught"]] == [2]
    assert list(analysis["modules_not_imported"]) == ["shop.optional"]
