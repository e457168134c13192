# The state machine on the ordinary wheel, with ASan as the allocator. The wheel is unpacked apart,
# because leaks from site-packages are taken for other packages'.
python -m zipfile -e "$WHEEL" "$TEMPORARY/preloaded/site"
check_that_asan_notices "$TEMPORARY/preloaded"
test_under_asan "$TEMPORARY/preloaded" -m state_machine
