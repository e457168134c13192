"""Reads, recognizes and replaces files. It knows no message."""
