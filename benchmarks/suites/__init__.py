"""Each module has a title as its docstring, and `rows()`, which yields its `Row`s."""
