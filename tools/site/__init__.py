"""Writes the pages of the manual's site: `python -m tools.site FOLDER`. `scripts/docs` runs it."""
