"""Can a tutorial be followed to its end?

`outline` or `drafting` cuts a page into steps. `literal` runs them as written, or `agent` has a
model follow them through the MCP `server`. Either way, `assessment` judges them by what ran.
"""
