// Releasing the GIL while the core runs, and taking it back for callbacks.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace effclust::bindings {

namespace py = pybind11;

// Before Python 3.14, a daemon thread that wants the GIL during shutdown is ended by pthread_exit.
// That unwinds its stack, and aborts the process at the first destructor or `catch (...)` that is
// in the way. So the thread stops here instead, and waits for the process to end, as it does
// in 3.14.
template <class Action>
void or_wait_for_exit(const Action& action) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  action();  // Only C code, which throws nothing.
  guard.returned = true;
}

// This thread's state, while it has released the GIL.
inline thread_local PyThreadState* released_state = nullptr;

inline void release_gil() { released_state = PyEval_SaveThread(); }

inline void take_gil() {
  or_wait_for_exit([] { PyEval_RestoreThread(released_state); });
}

template <void (*kEnter)(), void (*kLeave)()>
struct Scope {
  Scope() { kEnter(); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { kLeave(); }
};

// For a callback from inside `without_gil`.
using HoldGil = Scope<take_gil, release_gil>;

template <class Function, class... Arguments>
auto without_gil(const Function& function, const Arguments&... arguments) {
  const Scope<release_gil, take_gil> released;
  return function(arguments...);
}

// Calls a Python function, which may itself release the GIL and want it back.
template <class... Arguments>
py::object call(const py::handle& function, Arguments&&... arguments) {
  const py::tuple packed = py::make_tuple(std::forward<Arguments>(arguments)...);
  PyObject* result = nullptr;
  or_wait_for_exit([&] { result = PyObject_CallObject(function.ptr(), packed.ptr()); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace effclust::bindings
