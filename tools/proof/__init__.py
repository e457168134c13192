"""Checks that need a build of their own. See docs/proof.md."""
