# Sourced from the checkout's root. Sets $conda to a prefix with conda-forge's libprotobuf, and
# $classes to one with a host's generated classes. Both are made once, in the cache folder.
cache=${TFNATIVE_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tfnative}
conda=$cache/conda-libprotobuf-7.35.1
[ -x "$conda/bin/protoc" ] || micromamba create -qy -p "$conda" -c conda-forge libprotobuf=7.35.1

key=$({
  c++ --version
  echo "$conda"
  find examples/host_classes/classes native/protos -type f | LC_ALL=C sort | xargs cat
} | sha256sum | cut -c-16)
classes=$cache/host-classes-$key
if [ ! -d "$classes" ]; then
  cmake -S examples/host_classes/classes -B "$SCRATCH/classes" -G Ninja -DCMAKE_PREFIX_PATH="$conda"
  cmake --build "$SCRATCH/classes"
  cmake --install "$SCRATCH/classes" --prefix "$classes.$$" >/dev/null
  mv -T "$classes.$$" "$classes"
fi
