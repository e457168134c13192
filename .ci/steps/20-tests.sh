scripts/test -q
