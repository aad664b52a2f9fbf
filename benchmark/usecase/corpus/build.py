"""Making a corpus from a checkout."""

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmark.errors import InputError
from benchmark.text import read_text
from benchmark.usecase.corpus.checkout import Checkout, read_checkout
from benchmark.usecase.corpus.layout import find_index, find_layout, unpublished
from benchmark.usecase.corpus.model import META, Corpus, Layout, Manifest, Withheld
from benchmark.usecase.corpus.rules import Rules
from benchmark.usecase.search.snapshot import index_in, open_snapshot, site_of, take_snapshot

CASES = "usecases"

_LARGEST_PAGE_BYTES = 4 << 20
_SNIFF_BYTES = 8000


@dataclass(frozen=True)
class Source:
    """Where docs come from. `docs` and the patterns start at the repo's root."""

    repo: Path
    cases: Path = Path(CASES)
    docs: str | None = None
    index: Path | None = None
    urls: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    withhold: tuple[str, ...] = ()
    runs: Path = Path("runs")

    def own_folders(self, checkout: Checkout) -> dict[str, str]:
        """What this instrument keeps in the checkout, from its root, and what each is."""
        folders = {CASES: "use case"}
        for path, reason in ((self.cases, "use case"), (self.runs, "earlier review")):
            if name := _within(checkout, path):
                folders[name] = reason
        for name in checkout.paths:
            folder, found, _ = f"/{name}".partition(f"/{META}/")
            if found and not folder:
                raise InputError(f"{checkout.root} is a corpus. Give --repo the checkout itself.")
            if found:
                folders[folder[1:]] = "earlier corpus"
        return folders


@dataclass(frozen=True)
class _Stub:
    pass


def build_corpus(source: Source) -> Corpus:
    checkout = read_checkout(source.repo)
    layout = find_layout(checkout, source.docs, source.urls)
    index = source.index or find_index(checkout.root, layout)
    snapshot = take_snapshot(index) if index else None
    index = index and (index_in(index) or index)
    caveat = open_snapshot(snapshot).caveat if snapshot else None
    folders = source.own_folders(checkout) | _built_site(checkout, layout, index)
    rules = Rules(
        layout,
        allow=source.allow,
        withhold=source.withhold,
        unpublished=unpublished(checkout),
        folders=folders,
    )
    listed = set(checkout.paths)
    fates = {path: _fate(checkout.root, path, rules, listed) for path in checkout.paths}
    texts = {path: fate for path, fate in fates.items() if isinstance(fate, str)}
    if not texts:
        raise InputError(
            f"{checkout.root} has no prose to read. Check --repo, or name files with --allow."
        )
    withheld = [fate for fate in fates.values() if isinstance(fate, Withheld)]
    withheld += [Withheld(path=path, reason="ignored") for path in checkout.ignored]
    if (checkout.root / ".git").exists():
        withheld.append(Withheld(path=".git/", reason="history"))
    warnings = list(_warnings(checkout.root, layout, index, texts))
    if caveat:
        warnings.append(f"Ranks may differ from the site's: {caveat}.")
    manifest = Manifest(
        layout=layout,
        readable=tuple(texts),
        stubs=tuple(path for path, fate in fates.items() if isinstance(fate, _Stub)),
        withheld=tuple(sorted(withheld, key=lambda entry: (entry.reason, entry.path))),
        index=(_within(checkout, index) or str(index)) if index else None,
        warnings=tuple(warnings),
    )
    return Corpus(manifest, texts, snapshot)


def _fate(root: Path, path: str, rules: Rules, listed: Collection[str]) -> str | _Stub | Withheld:
    """A file's text if it is readable."""

    def withheld(reason: str) -> Withheld:
        return Withheld(path=path, reason=reason)

    if reason := rules.why_withheld(path):
        return withheld(reason)
    real = Path(os.path.realpath(root / path))
    if real != root / path or real.is_symlink():
        # A link counts only as a second name for a page that is readable under its first.
        target = real.relative_to(root).as_posix() if real.is_relative_to(root) else None
        if target and target in listed and rules.is_prose(path) and not real.is_symlink():
            text = _fate(root, target, rules, listed)
            if isinstance(text, str):
                return text
        return withheld("symlink")
    if not real.is_file():
        return withheld("submodule" if real.is_dir() else "not a regular file")
    if rules.is_prose(path):
        if real.stat().st_size > _LARGEST_PAGE_BYTES:
            return withheld(f"over {_LARGEST_PAGE_BYTES >> 20} MB")
        text = _prose(real)
        if "\0" in text:
            return withheld("binary")
        return withheld("not published") if rules.is_draft(path, text) else text
    with real.open("rb") as file:
        return withheld("binary") if b"\0" in file.read(_SNIFF_BYTES) else _Stub()


def _prose(path: Path) -> str:
    try:
        return read_text(path, _LARGEST_PAGE_BYTES)
    except InputError:
        # A browser would show it too, and this is the usual other encoding.
        return re.sub(r"\r\n?", "\n", path.read_bytes().decode("cp1252", errors="replace"))


def _within(checkout: Checkout, path: Path) -> str | None:
    real = path.resolve()
    inside = real != checkout.root and real.is_relative_to(checkout.root)
    return real.relative_to(checkout.root).as_posix() if inside else None


def _built_site(checkout: Checkout, layout: Layout, index: Path | None) -> dict[str, str]:
    """A built site can hold copies of the source."""
    site = site_of(index.absolute()) if index else None
    name = _within(checkout, site) if site else None
    return {name: "built site"} if name and name != layout.folder else {}


def _warnings(
    root: Path, layout: Layout, index: Path | None, pages: Collection[str]
) -> Iterator[str]:
    if index:
        built = index.stat().st_mtime
        newer = (p for p in pages if layout.holds(p) and (root / p).stat().st_mtime > built)
        if page := next(newer, None):
            yield f"{page} is newer than the search index. Build the site again."
    elif layout.generator:
        yield (
            f"No built {layout.generator} site was found, so search uses the built-in engine. "
            "For the site's own ranks, build it, or name it with --index."
        )
