# The library with no Python, on conda-forge's libprotobuf, and on the one in TensorFlow's wheel.
# A build on a host loads no schemas, and some of those tests load one as they are collected.
pip_install -r .ci/pip/tensorflow.txt
install_test_requirements
conda=$(conda_prefix libprotobuf=7.35.1)

# A host's own generated classes are made once, in the cache.
key=$({
  c++ --version
  echo "$conda"
  find examples/host_classes/classes native/protos -type f | LC_ALL=C sort | xargs cat
} | sha256sum | cut -c-16)
classes=$CACHE/host-classes-$key
if [ ! -d "$classes" ]; then
  cmake -S examples/host_classes/classes -B "$WORK/classes" -G Ninja -DCMAKE_PREFIX_PATH="$conda"
  cmake --build "$WORK/classes" -- --quiet
  cmake --install "$WORK/classes" --prefix "$classes.$$" >/dev/null
  mv -T "$classes.$$" "$classes"
fi

# The library builds, installs and runs with CMake alone: the PATH here has no Python on it.
without_python() {
  local tools=$WORK/tools prefix=$WORK/prefix tool program
  # pip fetches protobuf's sources into the cache, where the build without it finds them.
  cmake -S . -B "$WORK/sources" -G Ninja >/dev/null
  mkdir -p "$tools"
  ln -sf "$(python -c 'import cmake; print(cmake.CMAKE_BIN_DIR)')/cmake" "$tools"
  for tool in ninja as ld ar ranlib sh uname; do ln -sf "$(command -v $tool)" "$tools"; done
  CC=$(command -v cc) CXX=$(command -v c++)
  export CC CXX PATH=$tools

  cmake -S . -B "$WORK/no-python" -G Ninja -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON
  cmake --build "$WORK/no-python" -- --quiet
  cmake --install "$WORK/no-python" --prefix "$prefix" >/dev/null

  cmake -S tests/embedding/consumer -B "$WORK/consumer" -G Ninja \
    -DCMAKE_PREFIX_PATH="$prefix;$conda;$classes"
  cmake --build "$WORK/consumer"
  for program in from_c from_cpp beside_protobuf; do "$WORK/consumer/$program"; done
}

on_conda() {
  local build=$WORK/conda
  cmake -S tests/embedding/host -B "$build" -G Ninja -DCMAKE_PREFIX_PATH="$conda;$classes" \
    -DPython_EXECUTABLE="$(command -v python)"
  cmake --build "$build" -- --quiet
  # conda-forge's libprotobuf needs its own libstdc++, and NumPy would load the system's first.
  export LD_PRELOAD=$conda/lib/libstdc++.so.6 PYTHONPATH=$build/example/tfnative/site:$PWD
  python examples/host_classes/run.py "$build/example/libhost.so"
  HOST_CHECKS=$build/libchecks.so scripts/test -q tests/embedding/host/checks.py
  scripts/test -q --ignore tests/schemas -m "(handles or pointer_api) and not cords"
}

on_tensorflow() {
  local build=$WORK/tensorflow
  cmake -S examples/tensorflow_host -B "$build" -G Ninja -DPython_EXECUTABLE="$(command -v python)"
  cmake --build "$build" -- --quiet
  export PYTHONPATH=$build/tfnative/site:$PWD
  python examples/tensorflow_host/run.py "$build/libfill.so"
  scripts/test -q --ignore tests/schemas -m handles
}

step no-python without_python
step conda on_conda
step tensorflow on_tensorflow
