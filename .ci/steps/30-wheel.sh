# The wheel is portable and complete, and runs the main job with only its own dependencies.
echo "$(basename "$WHEEL"), $(du -k "$WHEEL" | cut -f1) KiB"
[[ $WHEEL == *-cp310-abi3-* ]]
auditwheel show "$WHEEL" | tee "$WORK/audit.txt"
tr '\n' ' ' <"$WORK/audit.txt" | grep -E 'following +platform +tag: +"manylinux_' >/dev/null

cd "$(mktemp -d -p "$TEMPORARY")"
python -m zipfile -e "$WHEEL" .
ls ./*.dist-info/licenses/{LICENSE,NOTICE,licenses/protobuf.txt,licenses/utf8_range.txt} \
  _tfnative/include/tfnative/{messages.hpp,typed/google/protobuf/any.hpp} \
  _tfnative/lib/libtfnative.so-gdb.py \
  tfnative/py.typed _tfnative/{py.typed,declarations.pyi,typed/tensorflow.pyi} >/dev/null
[ ! -e tfnative.pth ]
for library in _tfnative/*.so _tfnative/lib/*.so; do
  sections=$(readelf -SW "$library")
  if grep -E '\.symtab|\.debug_' <<<"$sections"; then exit 1; fi
  if readelf -d "$library" | grep NEEDED |
    grep -Ev '\[(libtfnative|libstdc\+\+|libgcc_s|libc|libm|libpthread|ld-linux[-a-z0-9]*)\.so'; then exit 1; fi
done

use_environment bare
install_wheel ""
run_main_job
