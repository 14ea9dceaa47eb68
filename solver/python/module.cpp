// diasolve._core: Python's objects to and from the calls'. Arrays cross as plain buffers, so the
// module does not depend on NumPy's version. The package has made them contiguous.

#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <malloc.h>
#include <unistd.h>

#include <deque>

#include "solver/python/calls.hpp"
#include "support/version.hpp"

namespace diasolve::python {
namespace {

namespace py = pybind11;

/// Numbers of ours, which NumPy takes over with no copy.
struct Numbers {
  std::shared_ptr<void> owner;
  void* first;
  py::ssize_t count;
  py::ssize_t bytes_each;
  std::string format;
};

template <class T>
py::object hand_over(std::span<T> values, std::shared_ptr<void> owner) {
  return py::cast(Numbers{std::move(owner), values.data(), std::ssize(values), sizeof(T),
                          py::format_descriptor<T>::format()});
}

template <class T>
py::object hand_over(std::vector<T>& values) {
  const auto owner = std::make_shared<std::vector<T>>(std::move(values));
  return hand_over(std::span(*owner), owner);
}

/// A file's name, and so a message, may hold any bytes.
py::object as_text(const std::string& text) {
  return py::reinterpret_steal<py::object>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

py::tuple as_python(Record record) {
  py::dict attributes;
  for (const Document::Attribute& attribute : record.document.attributes) {
    const py::str path(attribute.path);
    if (!attributes.contains(path)) attributes[path] = py::dict();
    attributes[path][attribute.name.c_str()] = py::cast(attribute.value);
  }
  py::list datasets;
  for (Document::Whole& whole : record.document.wholes) {
    datasets.append(
        py::make_tuple(whole.path, hand_over(whole.values), whole.columns, whole.integers));
  }
  py::list solutions;
  for (Vector& x : record.solutions) {
    const auto owner = std::make_shared<Vector>(std::move(x));
    solutions.append(hand_over(owner->on_host(), owner));
  }
  return py::make_tuple(attributes, datasets, solutions, record.notices);
}

/// Keeps the caller's buffers in place while a call looks at them.
class Borrowed {
 public:
  std::span<double> numbers(const py::buffer& buffer, bool writable = false) {
    const py::buffer_info& info = held_.emplace_back(buffer.request(writable));
    return {static_cast<double*>(info.ptr), static_cast<std::size_t>(info.size)};
  }

  VectorViews vectors(const std::vector<py::buffer>& buffers) {
    VectorViews views;
    for (const py::buffer& buffer : buffers) views.emplace_back(numbers(buffer));
    return views;
  }

  /// From the columns' count, the rows' starts, the indices and the values.
  CsrArrays matrix(const py::tuple& parts) {
    const std::span<const double> values = numbers(parts[3]);
    const py::buffer_info& starts = held_.emplace_back(py::buffer(parts[1]).request());
    const py::buffer_info& indices = held_.emplace_back(py::buffer(parts[2]).request());
    return {starts.size - 1,
            parts[0].cast<GlobalIndex>(),
            starts.itemsize == 8,
            starts.ptr,
            indices.ptr,
            values.data(),
            std::min(indices.size, std::ssize(values))};
  }

  Table table(const py::buffer& buffer) {
    const std::span<const double> values = numbers(buffer);
    return {held_.back().shape.at(0), held_.back().shape.at(1), {values.begin(), values.end()}};
  }

 private:
  std::deque<py::buffer_info> held_;
};

/// Runs `work` while other threads have the interpreter.
template <class Work>
auto released(Work work) {
  const py::gil_scoped_release release;
  return work();
}

/// `callback`, or None, must outlive them.
Hooks hooks_for(py::handle callback) {
  Hooks hooks{.check_signals = [] {
    // No other thread runs Python's handlers.
    if (gettid() != getpid()) return;
    const py::gil_scoped_acquire acquire;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
  }};
  if (callback.is_none()) return hooks;
  hooks.tell = [callback](std::int64_t number, double value) {
    const py::gil_scoped_acquire acquire;
    callback(number, value);
  };
  return hooks;
}

/// Freeing waits for its turn with PETSc, and the thread that has it may want the interpreter.
struct FreeReleased {
  template <class Kept>
  void operator()(Kept* call) const {
    released([&] { delete call; });
  }
};

template <class Kept>
using Holder = std::unique_ptr<Kept, FreeReleased>;
using Words = std::vector<std::string>;

void bind_solver(py::module_& module) {
  py::class_<Solver, Holder<Solver>>(module, "Solver")
      .def(py::init([](std::optional<int> comm, const Words& words, const py::tuple& parts,
                       const std::optional<py::buffer>& nodes, double solves) {
        Borrowed borrowed;
        const CsrArrays matrix = borrowed.matrix(parts);
        std::optional<Table> coordinates;
        if (nodes) coordinates = borrowed.table(*nodes);
        return released([&] {
          return new Solver({comm, words}, matrix, std::move(coordinates), solves);
        });
      }))
      .def("solve",
           [](Solver& solver, const std::vector<py::buffer>& b, const std::vector<py::buffer>& x0,
              const std::map<std::string, std::string>& tolerances, py::handle callback) {
             Borrowed borrowed;
             const VectorViews loads = borrowed.vectors(b);
             const VectorViews guesses = borrowed.vectors(x0);
             Hooks hooks = hooks_for(callback);
             return as_python(released(
                 [&] { return solver.solve(loads, guesses, tolerances, std::move(hooks)); }));
           })
      .def("update",
           [](Solver& solver, const py::tuple& parts) {
             Borrowed borrowed;
             const CsrArrays matrix = borrowed.matrix(parts);
             released([&] { solver.update(matrix); });
           })
      .def("settle",
           [](Solver& solver) {
             Hooks hooks = hooks_for(py::none());
             released([&] { solver.settle(std::move(hooks)); });
           })
      .def("apply",
           [](Solver& solver, const py::buffer& r, const py::buffer& z, bool transposed) {
             Borrowed borrowed;
             const std::span<const double> given = borrowed.numbers(r);
             const std::span<double> wanted = borrowed.numbers(z, true);
             released([&] { solver.precondition(given, wanted, transposed); });
           })
      .def("close", [](Solver& solver) { released([&] { solver.close(); }); });
}

void bind_product(py::module_& module) {
  py::class_<Product, Holder<Product>>(module, "Product")
      .def(py::init([](std::optional<int> comm, const Words& words, const py::tuple& parts) {
        Borrowed borrowed;
        const CsrArrays matrix = borrowed.matrix(parts);
        return released([&] { return new Product({comm, words}, matrix); });
      }))
      .def("own_columns", &Product::own_columns)
      .def("apply",
           [](Product& product, const py::buffer& x, const py::buffer& y, bool transposed) {
             Borrowed borrowed;
             const std::span<const double> given = borrowed.numbers(x);
             const std::span<double> wanted = borrowed.numbers(y, true);
             released([&] { product.multiply(given, wanted, transposed); });
           });
}

py::tuple evolve_from_python(std::optional<int> comm, const Words& words,
                             const std::map<std::string, py::tuple>& matrices,
                             const std::map<std::string, py::buffer>& tables, py::handle callback) {
  Borrowed borrowed;
  Arrays arrays;
  for (const auto& [option, parts] : matrices) arrays.matrices[option] = borrowed.matrix(parts);
  for (const auto& [option, table] : tables) arrays.tables[option] = borrowed.table(table);
  Hooks hooks = hooks_for(callback);
  return as_python(released([&] {
    return evolve({comm, words}, std::move(arrays), std::move(hooks));
  }));
}

py::tuple read_for_python(std::optional<int> comm, const Words& words, bool with_right_hand_sides) {
  MatrixInput input = released([&] { return read({comm, words}, with_right_hand_sides); });
  RowBlock& matrix = input.matrix;
  py::list loads;
  for (std::vector<double>& b : input.right_hand_sides) loads.append(hand_over(b));
  return py::make_tuple(matrix.columns, hand_over(matrix.row_starts),
                        hand_over(matrix.column_indices), hand_over(matrix.values), loads);
}

py::object mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return as_text(text.data());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): pybind11's signature
void raise_in_python(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetObject(error.code() == ExitCode::bad_input ? PyExc_ValueError : PyExc_RuntimeError,
                    as_text(error.what()).ptr());
  }
}

/// SuperLU_DIST tells malloc, as it is loaded, never to give memory back. These are the settings
/// that glibc would otherwise have come to.
void undo_superlu_malloc() {
#if defined(__GLIBC__) && defined(PETSC_HAVE_SUPERLU_DIST)
  mallopt(M_MMAP_MAX, 1 << 16);
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

}  // namespace

PYBIND11_MODULE(_core, module) {
  undo_superlu_malloc();
  py::register_local_exception_translator(raise_in_python);
  py::class_<Numbers>(module, "Numbers", py::buffer_protocol()).def_buffer([](Numbers& numbers) {
    return py::buffer_info(numbers.first, numbers.bytes_each, numbers.format, numbers.count);
  });
  bind_solver(module);
  bind_product(module);
  module.def("evolve", evolve_from_python);
  module.def("read", read_for_python);
  module.def("mpi_library", mpi_library);
  module.attr("version") = program_version;
}

}  // namespace diasolve::python
