ruff check .
ruff format --check .
mypy
git ls-files -z 'native/*.cc' 'native/*.c' 'native/*.h' 'native/*.hpp' 'examples/*.cc' |
  xargs -0 clang-format --dry-run --Werror
