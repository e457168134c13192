"""Describes types, and names their accessors."""
