"""Finding a model's quotations in the text that it says they come from."""

import re

from benchmark.usecase.corpus import Corpus
from benchmark.usecase.digest import from_root
from benchmark.usecase.evaluator import Citation

# Anything shorter is on almost every page, and so is evidence of nothing.
_SHORTEST = 12
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def line_of(quote: str, text: str) -> int | None:
    """Where a quotation starts. Only white space and the shape of quotation marks may differ."""
    words = quote.translate(_PLAIN).split()
    found = words and re.search(r"\s+".join(map(re.escape, words)), text.translate(_PLAIN))
    return text.count("\n", 0, found.start()) + 1 if found else None


def trace(citation: Citation, corpus: Corpus, root: str) -> tuple[str, int | None]:
    """The cited page's path from the root, and the quotation's line if it is there."""
    page = from_root(citation.page or ".", root)
    if page not in corpus.texts:
        page = re.sub(r"#.*|:[0-9-]+$", "", page)
    if page not in corpus.texts or len(" ".join(citation.quote.split())) < _SHORTEST:
        return page, None
    return page, line_of(citation.quote, corpus.texts[page])
