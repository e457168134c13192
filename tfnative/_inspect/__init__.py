"""Reads across a message without changing it."""
