# The library builds, installs and runs with CMake alone: the PATH here has no Python on it.
source .ci/conda-host.sh
tools=$SCRATCH/tools prefix=$SCRATCH/prefix
mkdir -p "$tools"
ln -sf "$(python -c 'import cmake; print(cmake.CMAKE_BIN_DIR)')/cmake" "$tools"
for tool in ninja as ld ar ranlib sh uname; do ln -sf "$(command -v $tool)" "$tools"; done
CC=$(command -v cc) CXX=$(command -v c++)
export CC CXX PATH=$tools

cmake -S . -B "$SCRATCH/no-python" -G Ninja -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_DISABLE_FIND_PACKAGE_Python=ON
cmake --build "$SCRATCH/no-python"
cmake --install "$SCRATCH/no-python" --prefix "$prefix"

cmake -S tests/embedding/consumer -B "$SCRATCH/consumer" -G Ninja \
  -DCMAKE_PREFIX_PATH="$prefix;$conda;$classes"
cmake --build "$SCRATCH/consumer"
for program in from_c from_cpp beside_protobuf; do "$SCRATCH/consumer/$program"; done
