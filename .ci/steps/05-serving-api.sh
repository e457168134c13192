# Only its classes are needed, and it would otherwise pull in the GPU build of TensorFlow.
pip install -q --no-deps tensorflow-serving-api
