"""Messages of any type as Arrow's columns."""
