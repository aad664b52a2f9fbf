"""Measurements of bench itself."""
