// The CPU and the GPUs themselves: what they are, their threads, their memory and their clock.
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <optional>

#include "bindings.hpp"
#include "cpu/instruction_set.hpp"
#include "cuda/cusolver.hpp"
#include "cuda/jit.hpp"
#include "manymat/context.hpp"

namespace manymat::python {
namespace {

// These all use GPU 0 and its default stream.
class DeviceMemory {
 public:
  explicit DeviceMemory(std::size_t bytes) {
    const cuda::DeviceScope scope(0);
    memory_ = cuda::allocate(bytes, nullptr);
  }
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  ~DeviceMemory() {
    try {
      const cuda::DeviceScope scope(0);
      cuda::release(memory_, nullptr);
    } catch (const std::runtime_error&) {  // in a forked child, or at exit, the driver is out of reach
    }
  }

  std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(memory_); }

 private:
  void* memory_ = nullptr;
};

class Stopwatch {
 public:
  Stopwatch() {
    const cuda::DeviceScope scope(0);
    watch_.emplace(nullptr);
  }

  void start() {
    const cuda::DeviceScope scope(0);
    watch_->start();
  }
  double stop_ns() {
    const cuda::DeviceScope scope(0);
    return watch_->stop_ns();
  }

 private:
  std::optional<cuda::Stopwatch> watch_;
};

template <auto Copy>
void copy(std::uintptr_t to, std::uintptr_t from, std::size_t bytes) {
  const cuda::DeviceScope scope(0);
  Copy(reinterpret_cast<void*>(to), reinterpret_cast<const void*>(from), bytes,
       nullptr);  // NOLINT(performance-no-int-to-ptr)
}

auto device_items(int device) {
  const cuda::DeviceInfo& info = cuda::device_info(device);
  return std::tuple(info.name, info.arch, info.multiprocessors, info.bytes_per_ns, info.cycles_per_ns,
                    info.float64_slowdown);
}

std::vector<std::string> instruction_sets() {
  std::vector<std::string> names;
  for (const cpu::InstructionSet* set : cpu::supported_instruction_sets()) names.emplace_back(set->name);
  return names;
}

}  // namespace

void bind_machine(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  module.def("set_num_threads", set_num_threads);
  module.def("get_num_threads", get_num_threads);
  module.def("instruction_sets", instruction_sets);
  module.def("instruction_set", [] { return cpu::instruction_set().name; });

  module.def("device_count", cuda::device_count, released);
  module.def("device", device_items, released);
  module.def("check_architecture", [](int arch) { cuda::typical_device(arch); });
  module.def("driver_version", cuda::driver_version, released);
  module.def("nvrtc_version", cuda::nvrtc_version, released);
  module.def(
      "cublas_version", [] { return cuda::Cublas::open().version; }, released);
  module.def(
      "cusolver_version", [] { return cuda::Cusolver::open().version; }, released);
  module.def("cache_directory", cuda::cache_directory);

  nb::class_<DeviceMemory>(module, "DeviceMemory")
      .def(nb::init<std::size_t>())
      .def_prop_ro("address", &DeviceMemory::address);
  nb::class_<Stopwatch>(module, "Stopwatch")
      .def(nb::init<>())
      .def("start", &Stopwatch::start)
      .def("stop_ns", &Stopwatch::stop_ns, released);
  module.def("copy_to_device", copy<cuda::copy_to_device>, released);
  module.def("copy_to_host", copy<cuda::copy_to_host>, released);
  module.def(
      "synchronize",
      [] {
        const cuda::DeviceScope scope(0);
        cuda::synchronize(nullptr);
      },
      released);
}

}  // namespace manymat::python
