# A wheel with the plain POSIX form of each system call, as macOS gets them, and the tests on it.
export SKBUILD_CMAKE_DEFINE=TFNATIVE_POSIX=ON
pip_install -r .ci/pip/neighbours.txt
make_sdist
make_wheel
install_wheel test

linux_calls='madvise|malloc_trim|process_vm_writev|pthread_getattr_np|dladdr1|pipe2'
nm --dynamic --undefined-only "$(tfnative config --lib-dir)/libtfnative.so" >"$WORK/imports.txt"
grep -w posix_madvise "$WORK/imports.txt"
if grep -wE "$linux_calls" "$WORK/imports.txt"; then exit 1; fi
# abseil imports `syscall` and `getauxval` for itself, so only our sources are searched for those.
if git grep -nE "\b($linux_calls|syscall|getauxval)\(|<linux/|TEMP_FAILURE_RETRY" native ':!*/platform_linux.cc'; then exit 1; fi

(cd "$TEMPORARY" && python -c '
import pytest, tfnative
with pytest.raises(tfnative.Error, match="does not tell"):
    tfnative.Pointer.physicalBytes()')
scripts/test -q -rfE -m "not linux_calls"
