// Runs jobs on the CPU.
#pragma once

#include "job/job.hpp"

namespace manymat::cpu {

class Backend final : public manymat::Backend {
 public:
  using manymat::Backend::Backend;

  bool outgrows_fusion(const Job& job) const override;
  int piece_length(const Job& job) const override;

 private:
  void run(const Job& job) override;
  std::string describe(const Job& job) override;
  void fill_zero(char* memory, std::size_t bytes) override;
};

}  // namespace manymat::cpu
