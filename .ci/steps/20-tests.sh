scripts/test -q -n "$(nproc)" --dist loadfile
