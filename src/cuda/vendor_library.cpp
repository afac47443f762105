#include "cuda/vendor_library.hpp"

#include <algorithm>

namespace manymat::cuda {
namespace {

SharedLibrary open_for_driver(const std::string& name, const char* for_cuda_13, const char* for_cuda_12) {
  if (driver().version < 13000) return {name, {for_cuda_12, for_cuda_13}, ""};
  return {name, {for_cuda_13, for_cuda_12}, ""};
}

}  // namespace

VendorLibrary::VendorLibrary(const std::string& name, const char* for_cuda_13, const char* for_cuda_12,
                             int oldest)
    : SharedLibrary(open_for_driver(name, for_cuda_13, for_cuda_12)) {
  int (*get_property)(abi::Property, int*) = nullptr;
  bind(get_property, (name + "GetProperty").c_str());
  int major = 0, minor = 0, patch = 0;
  get_property(abi::Property::major, &major);
  get_property(abi::Property::minor, &minor);
  get_property(abi::Property::patch, &patch);
  version = 1000 * major + 10 * minor + std::min(patch, 9);
  if (version < oldest)
    throw std::runtime_error(path() + " is version " + version_text(version) + ", but needs to be " +
                             version_text(oldest) + " or later");
}

}  // namespace manymat::cuda
