"""Builds the manual as a site. mkdocs.yml names `hooks.py`, and `scripts/docs` runs it."""
