// Runs jobs on a GPU.
#pragma once

#include <optional>

#include "cuda/device.hpp"
#include "cuda/transfer.hpp"
#include "job/job.hpp"
#include "tuning/choose.hpp"

namespace manymat::cuda {

class Backend final : public manymat::Backend {
 public:
  // With `arch`, it can only plan, for a typical card of that architecture.
  Backend(int device, Stream stream, int arch, Workspace& workspace, Plan* plan);

  bool outgrows_fusion(const Job& job) const override;
  int piece_length(const Job& job) const override;

 private:
  std::vector<Job> split_by_size(const Job& job) override;
  void run(const Job& job) override;
  std::string describe(const Job& job) override;
  void fill_zero(char* memory, std::size_t bytes) override;

  MemoryPlan furnish(const Job& job, const tuning::Choice& choice, kernel::Launch& launch);

  int device_;
  Stream stream_;
  const DeviceInfo& info_;
  std::optional<DeviceScope> scope_;
};

// The choice that a job gets on this card.
tuning::Decision decide(const Job& job, const DeviceInfo& device);

}  // namespace manymat::cuda
