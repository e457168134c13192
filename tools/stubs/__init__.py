"""Write the .pyi stubs of the generated classes. The build runs `python -m tools.stubs FOLDER`."""
