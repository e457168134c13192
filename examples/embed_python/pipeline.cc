// A multi-threaded C++ program that embeds CPython and runs a Python stage on each message.
#include <Python.h>

#include <cstdio>
#include <cstdlib>
#include <tfnative/tfnative.hpp>
#include <thread>
#include <vector>

namespace {

constexpr int kThreads = 4;
constexpr int kMessagesPerThread = 100;
constexpr int64_t kElements = 1024;

void Require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", claim);
  std::_Exit(1);
}

PyObject* OrExit(PyObject* result) {
  if (result == nullptr) PyErr_Print();
  Require(result != nullptr, "the Python call succeeds");
  return result;
}

// Starts the interpreter that has tfnative installed, and gives the names in stage.py.
PyObject* StartPython() {
  PyConfig config;
  PyConfig_InitPythonConfig(&config);
  PyConfig_SetBytesString(&config, &config.program_name, PYTHON);
  const PyStatus status = Py_InitializeFromConfig(&config);
  PyConfig_Clear(&config);
  if (PyStatus_Exception(status) != 0) Py_ExitStatusException(status);
  PyObject* names = OrExit(PyDict_New());
  std::FILE* file = std::fopen(STAGE, "r");
  Require(file != nullptr, "stage.py can be opened");
  Py_DECREF(OrExit(PyRun_FileEx(file, STAGE, Py_file_input, names, names, /*closeit=*/1)));
  return names;
}

tfnative::Message Process(PyObject* stage, float value, bool python_keeps) {
  auto response = tfnative::Message::New("tensorflow.RunCallableResponse");
  std::vector<float> values(kElements, value);
  const auto input = reinterpret_cast<uintptr_t>(values.data());
  response.AddChild("fetch").SetTensor({kElements}, std::move(values));

  unsigned long long seen[3] = {};
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject* result = OrExit(PyObject_CallFunction(
      stage, "Li", static_cast<long long>(response.get()), int{python_keeps}));
  Require(PyArg_ParseTuple(result, "KKK", &seen[0], &seen[1], &seen[2]) != 0, "three addresses");
  Py_DECREF(result);
  PyGILState_Release(gil);

  const tfnative::Tensor squares = response.Child("fetch", 1).GetTensor();
  Require(seen[0] == response.address(), "Python had the same message");
  Require(seen[1] == input, "Python read the vector's own memory");
  Require(seen[2] == reinterpret_cast<uintptr_t>(squares.data<float>()),
          "C++ reads NumPy's memory");
  Require(squares.data<float>()[kElements - 1] == value * value, "the squares are right");
  return response;
}

}  // namespace

int main() {
  tfnative::CheckAbi();
  PyObject* names = StartPython();
  PyObject* stage = PyDict_GetItemString(names, "process");
  PyThreadState* main_thread = PyEval_SaveThread();

  // Python releases every second message last, and a worker without the GIL the others.
  std::vector<tfnative::Message> survivors(kThreads);
  std::vector<std::thread> workers;
  for (tfnative::Message& survivor : survivors) {
    workers.emplace_back([stage, &survivor] {
      for (int i = 0; i < kMessagesPerThread; ++i)
        Process(stage, static_cast<float>(i), i % 2 == 0);
      survivor = Process(stage, 3, false);
    });
  }
  for (std::thread& worker : workers) worker.join();

  PyEval_RestoreThread(main_thread);
  PyObject* whole = OrExit(PyObject_CallNoArgs(PyDict_GetItemString(names, "drop_kept")));
  Require(PyLong_AsLong(whole) == kThreads * kMessagesPerThread / 2, "Python's messages lasted");
  Py_DECREF(whole);
  Py_DECREF(names);
  Require(Py_FinalizeEx() == 0, "Python shuts down");

  // These still point into NumPy's arrays, and go on a new thread now that Python has gone.
  std::thread([last = std::move(survivors)]() mutable {
    for (const tfnative::Message& response : last) {
      const tfnative::Tensor squares = response.Child("fetch", 1).GetTensor();
      Require(squares.data<float>()[0] == 9, "the squares lasted");
    }
    last.clear();
  }).join();
  Require(tfn_live_objects() == 0 && tfn_read_counter(TFN_PAYLOADS) == 0, "nothing leaked");
  std::printf("%d messages went through Python on %d threads, at the same addresses.\n",
              kThreads * (kMessagesPerThread + 1), kThreads);
}
