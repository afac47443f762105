#include "cuda/solver/kernels.hpp"

#include <atomic>
#include <memory>

#include "cuda/driver.hpp"
#include "cuda/source.hpp"

namespace manymat::cuda::solver {

KernelSource kernel_source(Family family, Type type) {
  const bool is_spectral = family == Family::spectral;
  const std::string prefix = is_spectral ? "spectral_" : "";
  const std::string name = "manymat_around_vendor_" + prefix + name_of(type);
  return {name, "#include \"manymat/vendor/" + prefix + "kernel.hpp\"\nusing namespace manymat::kernel;\n" +
                    "extern \"C\" __global__ __launch_bounds__(vendor::block_threads, 2) void " + name +
                    "(const __grid_constant__ vendor::" + (is_spectral ? "SpectralRound" : "Round") +
                    " round) {\n  vendor::run_tasks<" + scalar_name(type) + ">(round);\n}\n"};
}

const Kernel& kernel_for(Family family, Type type, int device) {
  // Takes no lock, because compiling may need Python's. Of threads that race, the first one's kernel stays.
  static std::atomic<const Kernel*> kernels[max_devices][2][4];
  std::atomic<const Kernel*>& known = kernels[device][int(family)][int(type)];
  const Kernel* first = known.load(std::memory_order_acquire);
  if (first != nullptr) return *first;
  auto mine = std::make_unique<Kernel>(kernel_source(family, type), device);
  return known.compare_exchange_strong(first, mine.get()) ? *mine.release() : *first;
}

}  // namespace manymat::cuda::solver
