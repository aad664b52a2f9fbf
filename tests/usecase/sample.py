"""A small project with docs, and scripted evaluators for it."""

from tests.support.server import Reply, use

RESTORE = "Run `shelf restore FILE` to bring the notes back."
PROJECT = {
    "README.md": "# Shelf\n\nShelf keeps notes. See the [manual](docs/index.md).\n",
    "docs/index.md": "# Manual\n\nStart with [adding notes](adding.md).\n",
    "docs/adding.md": "# Adding notes\n\nRun `shelf add TEXT`. A deleted note is gone.\n",
    "docs/snapshots.md": f"# Snapshots\n\n{RESTORE}\n",
    "shelf.sh": 'SOURCE_ONLY=1\n[ "$1" = restore ] && cp "$2" notes.txt\n',
    "backup.txt": "old notes\n",
}
FIX = {
    "docs/index.md": "# Manual\n\nSee [adding](adding.md) and [recovery](snapshots.md).\n",
    "docs/snapshots.md": f"# Recover lost data\n\n{RESTORE}\n",
}
NOTHING_USED = dict.fromkeys(("site_search", "full_text", "find_in_page", "listing"), False)


def report(used=(), **fields):
    """The evaluator's reply, which admits to site search and to the channels in `used`."""
    return {
        "answer": "Restore the backup.",
        "script": "",
        "citations": [{"page": "docs/snapshots.md", "quote": RESTORE}],
        "findings": [],
        "used": NOTHING_USED | dict.fromkeys(("site_search", *used), True),
        "completeness": 4,
        "actionability": 4,
        **fields,
    }


def hand_in(used=(), **fields):
    return use("StructuredOutput", **report(used, **fields))


def search(words):
    return use("Bash", command=f"site-search '{words}'")


def together(*replies):
    """One turn that holds all of these."""
    return Reply([block for reply in replies for block in reply.blocks])
