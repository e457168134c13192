# The example package installs with pip outside the checkout, and holds no path of this machine's.
cp -r examples/extension "$TEMPORARY/extension"
cd "$TEMPORARY"
pip wheel -q --no-build-isolation --no-deps --wheel-dir extension-dist ./extension
pip install -q --no-deps --target extension-site extension-dist/*.whl
readelf -d extension-site/scaling_stage/_native*.so | grep -E 'R(UN)?PATH' | grep -F '[$ORIGIN/../_tfnative/lib]'
PYTHONPATH=extension-site python - <<'END'
import scaling_stage
import tfnative as tfn

response = tfn.RunCallableResponse(fetch=[scaling_stage.ramp(4)])
scaling_stage.scale(response, 2)
assert tfn.as_numpy(response.fetch(0)).tolist() == [0, 2, 4, 6]
assert scaling_stage.largest(response.fetch(0)) == 6
END
