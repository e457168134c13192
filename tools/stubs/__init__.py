"""Write the .pyi stubs of the generated classes: `python -m tools.stubs`."""
