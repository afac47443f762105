// A fixture that runs a test of the public interface on the CPU, on the emulator and on a real card.
#pragma once

#include <any>
#include <list>
#include <memory>

#include "cuda/device.hpp"
#include "manymat/manymat.hpp"
#include "matrices.hpp"
#include "sandbox.hpp"

namespace manymat::test {

class Place : public Sandbox, public testing::WithParamInterface<std::string> {
 protected:
  // A process loads one driver, so each check on a GPU has a process of its own.
  void run(const std::function<void()>& checks) {
    if (!on_gpu) return checks();
    if (GetParam() == "gpu") {
      if (access("/dev/nvidiactl", F_OK) != 0) GTEST_SKIP() << "there is no GPU";
      restore("MANYMAT_LIBCUDA");
      restore("MANYMAT_LIBNVRTC");
    }
    in_fresh_process([&] {
      const cuda::DeviceScope scope(0);
      checks();
    });
  }

  // A copy in the place's memory, which lasts as long as the test.
  template <class T>
  T* put(const std::vector<T>& values) {
    if (!on_gpu) return std::any_cast<std::vector<T>&>(kept_.emplace_back(values)).data();
    const std::size_t bytes = values.size() * sizeof(T);
    void* memory = cuda::allocate(bytes, nullptr);
    kept_.emplace_back(std::shared_ptr<void>(memory, [](void* own) { cuda::release(own, nullptr); }));
    cuda::copy_to_device(memory, static_cast<const void*>(values.data()), bytes, nullptr);
    return static_cast<T*>(memory);
  }

  template <class T>
  std::vector<T> get(const T* memory, std::size_t count) const {
    if (!on_gpu) return {memory, memory + count};
    std::vector<T> values(count);
    cuda::copy_to_host(values.data(), memory, count * sizeof(T), nullptr);
    return values;
  }

  View put(const Matrices& a) { return {put(a.entries), {batch, a.rows, a.columns}}; }

  // Full of a value that no result has, so that an entry left unwritten shows.
  template <class T>
  T* blank(std::size_t count) {
    return put(std::vector<T>(count, T(-99)));
  }
  View blank(int rows, int columns) {
    return {blank<Scalar>(batch * rows * columns), {batch, rows, columns}};
  }

  static Scalar* data(const View& view) { return reinterpret_cast<Scalar*>(view.array().data); }

  Matrices get(const View& packed) const {
    const int rows = int(packed.array().shape[1]), columns = int(packed.array().shape[2]);
    return {rows, columns, get(data(packed), batch * rows * columns)};
  }

  const bool on_gpu = GetParam() != "cpu";
  const Context context = on_gpu ? Context::cuda() : Context::cpu();

 private:
  std::list<std::any> kept_;
};

}  // namespace manymat::test

#define IN_EACH_PLACE(suite)                                                     \
  INSTANTIATE_TEST_SUITE_P(On, suite, testing::Values("cpu", "emulator", "gpu"), \
                           [](const auto& place) { return place.param; })
