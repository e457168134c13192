# The ways to install besides a wheel, and what the scripts compile after each kind of edit.

from_git() {
  rm -rf "$WORK/git"
  use_environment git
  pip_install "git+file://$ROOT"
  run_main_job
}

edit_python() { echo "EDITED = True" >>tfnative/__init__.py; }

see_python_edit() (
  cd "$TEMPORARY"
  "$1" -c 'import tfnative; assert tfnative.EDITED'
)

editable() {
  enter_copy
  rm -rf "$WORK/editable"
  use_environment editable
  pip_install -e .
  run_main_job
  edit_python
  see_python_edit python
  pip uninstall -qy tfnative
  cd "$TEMPORARY"
  python -c 'from importlib.util import find_spec; assert not any(map(find_spec, ["tfnative", "_tfnative"]))'
}

# compiles COUNT EVENT runs one test, and checks how many objects were compiled on the way.
compiles() {
  local started=$SECONDS objects
  touch "$TEMPORARY/before"
  scripts/test -q tests/project/test_examples.py
  objects=$(find .venv/build -name '*.o' -newer "$TEMPORARY/before" -not -path '*/_CMakeLTOTest*' | wc -l)
  echo "After $2, scripts/test compiled $objects objects and took $((SECONDS - started)) s."
  ((objects == $1))
}

the_loop() {
  local oldest
  oldest=$(conda_prefix python=3.10)
  unset TFNATIVE_VENV
  enter_copy
  PYTHON=$oldest/bin/python scripts/demo | grep "file's bytes: True"
  compiles 0 scripts/demo

  edit_python
  find . -path ./.venv -prune -o -name '*.py' -exec touch {} +
  compiles 0 "an edit to every Python file"
  see_python_edit "$PWD/.venv/bin/python"

  sed -i 's/no enum has id/no edited enum has id/' native/src/schema/public_calls.cc
  compiles 1 "an edit to one C++ file"
  .venv/bin/python - <<'END'
import pytest
from tfnative._core import ffi, lib

with pytest.raises(ValueError, match="no edited enum"):
    lib.tfn_enum_describe(-1, 0, ffi.NULL, ffi.NULL)
END
}

step git from_git
step editable editable
step loop the_loop
