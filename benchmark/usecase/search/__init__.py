"""Docs sites' own search boxes, ranked as in the browser."""
