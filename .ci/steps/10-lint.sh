ruff check .
ruff format --check .
mypy
# mypy reports nothing in an installed package, so it gets the generated stubs as a copy.
cp -rL "$(python -c 'import _tfnative; print(*_tfnative.__path__)')" "$SCRATCH"
mypy "$SCRATCH/_tfnative"
git ls-files -z 'native/*.cc' 'native/*.c' 'native/*.h' 'native/*.hpp' 'examples/*.cc' 'tests/embedding/typed/*' |
  xargs -0 clang-format --dry-run --Werror
