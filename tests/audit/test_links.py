import pytest

from tests.support.repos import Link, write_files

SITE = {
    "docs/guide.md": "# Guide\n\n## Set-up & `use`\n\n## Twice\n\n## Twice\n\n## Named {#own}\n",
    "docs/ref/index.rst": ".. _the-label:\n\nReference\n=========\n",
    "docs/changes.rst": ".. include:: ../CHANGES.rst\n",
    "CHANGES.rst": "Version 1\n=========\n",
    "docs/img/a b.png": b"\x89PNG",
    "docs/alias.md": Link("guide.md"),
}


def found(result):
    return [(f.line, f.kind, f.severity) for f in result.findings]


def test_sound_links_pass(audit):
    targets = (
        *("guide.md#set-up--use", "guide.md#set-up-use", "guide.md#twice-1", "guide.md#own"),
        *("/docs/guide.md", "guide", "guide.html#twice", "ref/", "img/a%20b.png", "alias.md#twice"),
        *("changes.rst#version-1", "../shop/fields.py#L3", "#top", "mailto:a@example.com"),
        "#readme",
    )
    files = {
        "docs/a.md": "\n".join(f"[x]({target})" for target in targets) + "\n`[x](no.md)`\n",
        "docs/c.rst": ".. toctree::\n\n   self\n   Start <self>\n   Guide <guide>\n",
        "docs/b.rst": ":doc:`ref/index`, :ref:`it <The-Label>`, here_\n\n.. _here: guide.md\n",
    }
    assert found(audit(SITE | files, "links", None)) == []


@pytest.mark.parametrize(
    ("path", "text", "kind", "suggestion"),
    [
        ("docs/ref/a.md", "[x](guide.md)", "dead_link", "../guide.md"),
        ("docs/a.md", "[x](Guide.md)", "dead_link", "guide.md"),
        ("docs/a.md", "[x](guide.md#twise)", "dead_anchor", "twice"),
        ("docs/a.md", '<img src="img/ab.png">', "missing_image", "a b.png"),
        ("docs/a.md", '--8<-- "gone.txt"', "missing_include", ""),
        ("docs/a.rst", ":ref:`the-lable`", "dead_reference", "the-label"),
        ("docs/a.rst", ":doc:`nowhere`", "dead_reference", ""),
        ("docs/a.rst", "`no target`_", "dead_reference", ""),
    ],
)
def test_a_dead_link_is_critical(audit, path, text, kind, suggestion):
    result = audit(SITE | {path: f"Text.\n\n{text}\n"}, "links", None)
    assert found(result) == [(3, kind, "critical")]
    assert result.findings[0].suggestion == (suggestion and f"Did you mean `{suggestion}`?")


def test_a_route_that_a_site_may_build_is_a_warning(audit):
    files = {"mkdocs.yml": "", "docs/a.md": "[x](../guide/#twice)\n[x](/api/)\n"}
    assert found(audit(SITE | files, "links", None)) == [(2, "dead_link", "warning")]


def test_a_heading_that_a_docstring_may_bring_is_a_warning(audit):
    page = "[x](#notes)\n\n::: shop.Cart\n"
    assert found(audit(page, "links", None)) == [(1, "dead_anchor", "warning")]


def test_a_file_that_a_build_may_make_is_a_warning(audit):
    files = {"docs/made/.gitignore": "*.rst\n", "docs/a.rst": ".. include:: made/codes.rst\n"}
    assert found(audit(files, "links", None)) == [(1, "missing_include", "warning")]


NOTES = """\
Fields are in `shop/fields.py`, or just `fields.py`; carts in `shop/cart.py`.
Builds go to `build/out.py`, as `application/json` and/or text.

```sh
make test && make lint
uv run pytest tests/test_cart.py -q
npm run docs
```
"""


def test_agent_docs_are_held_against_the_repo(audit):
    files = {"AGENTS.md": NOTES, "a.md": NOTES, "Makefile": "test:\n", ".gitignore": "build/\n"}
    findings = audit(files, "links", None).findings
    assert [(f.path, f.line, f.kind) for f in findings] == [
        ("AGENTS.md", 1, "stale_path"),
        ("AGENTS.md", 5, "stale_command"),
        ("AGENTS.md", 6, "stale_path"),
        ("AGENTS.md", 7, "stale_command"),
    ]


def test_an_overlay_is_audited_on_top_of_the_repo(audit, tmp_path):
    write_files(tmp_path / "arm", {"wiki/a.md": "[x](../shop/fields.py) `shop/cart.py`"})
    result = audit({"a.md": "[x](no.md)"}, "links", None, overlay=tmp_path / "arm")
    assert [(f.path, f.kind) for f in result.findings] == [("wiki/a.md", "stale_path")]


@pytest.mark.parametrize("suffix", ['".txt"', "['.rst', '.txt']", '{\n".txt": "restructuredtext"}'])
def test_text_files_are_pages_where_sphinx_takes_them_so(audit, suffix):
    files = {
        "docs/conf.py": f"source_suffix = {suffix}\n",
        "docs/a.txt": "See :ref:`there` and\n:doc:`gone`.\n",
        "docs/constraints.txt": ".. _there:\n\nB\n=\n",
        **dict.fromkeys(("docs/requirements.txt", "docs/_static/font.txt", "notes.txt"), "x"),
    }
    result = audit(files, "links", None)
    assert result.pages == ("docs/a.txt", "docs/constraints.txt")
    assert found(result) == [(2, "dead_reference", "critical")]


def test_pages_are_read_however_they_were_saved(audit):
    files = {"a.md": "# É\r\n\r\n[x](no.md)\r\n".encode("utf-16"), "b.md": b"\x89PNG\0\0\0\x01"}
    assert found(audit(files, "links", None)) == [
        (3, "dead_link", "critical"),
        (1, "unreadable_page", "warning"),
    ]
