// Takes a batch through a program: a few groups at a time are transposed into the cache, computed and
// transposed back. Compiled once for each instruction set.
#include <algorithm>
#include <cstring>
#include <new>
#include <optional>

#include "cpu/instruction_set.hpp"
#include "cpu/simd/row_product.hpp"
#include "cpu/simd/transfer.hpp"

namespace manymat::cpu {
namespace {

using kernel::none;
using kernel::Slot;

// Small matrices go several groups to a round, so that the cost of a round is shared and their long
// dependency chains overlap. Moving more bytes than this in one burst outruns the fetching.
constexpr int most_groups = 16, round_bytes = 6144;

struct Arrangement {
  kernel::Slots slots;
  Long offsets[kernel::max_slots + 1] = {};
  Long group_bytes = 0, line_bytes = 0;
  int groups = 1;

  explicit Arrangement(const Job& job) : slots(job.program->slots(job.work.dims, job.variant)) {
    for (int number = 0; number <= kernel::max_slots; ++number)
      offsets[number] = offset_of(number, slots, job.type);
    Long moved_bytes = 0;
    for (int number = 0; number < kernel::max_slots; ++number) {
      const int moves = int(slots.at[number].input != none) + int(slots.at[number].output != none);
      moved_bytes += moves * (offsets[number + 1] - offsets[number]);
    }
    group_bytes = offsets[kernel::max_slots];
    line_bytes =
        Long{std::max(job.work.dims.m, job.work.dims.n)} * (is_complex(job.type) ? 2 : 1) * vector_bytes;
    groups = int(std::clamp<Long>(round_bytes / std::max(moved_bytes, group_bytes / 2), 1, most_groups));
  }

  std::size_t bytes() const { return groups * group_bytes + 2 * line_bytes; }
};

// A call on one small matrix would spend a sixth of its time on these, so each thread keeps its last.
struct Preparation {
  const ProgramInfo* program;
  Type type;
  int variant;
  Dims dims;
  Arrangement arrangement;
  Compute compute = nullptr;

  explicit Preparation(const Job& job)
      : program(job.program), type(job.type), variant(job.variant), dims(job.work.dims), arrangement(job) {
    const SimdProgram* const* found = simd_programs;
    while (std::strcmp((*found)->name, program->traits.name) != 0) ++found;
    compute = (*found)->select(type, dims);
  }

  static const Preparation& of(const Job& job) {
    thread_local std::optional<Preparation> last;
    if (!last || last->program != job.program || last->type != job.type || last->variant != job.variant ||
        last->dims != job.work.dims)
      last.emplace(job);
    return *last;
  }
};

template <class S>
class Runner {
  using Real = kernel::RealOf<S>;
  using T = typename Real::Lane;
  static constexpr int width = Real::width;

  // Not optionals, which GCC clears whole. A call on one small matrix would notice.
  struct Transfers {
    Transfers() {}  // NOLINT(modernize-use-equals-default): leaves the room as it is
    union {
      Transfer<T> at[kernel::max_operands];
    };
    int count = 0;
  };
  static_assert(std::is_trivially_destructible_v<Transfer<T>>);

 public:
  Runner(const Job& job, const Arrangement& arrangement, char* memory)
      : job_(job), work_(job.work), arrangement_(arrangement), groups_{job, arrangement_.slots, lookahead_} {
    for (int number = 0; number < kernel::max_slots; ++number) {
      groups_.offsets[number] = arrangement_.offsets[number];
      groups_.pitches[number] = pitch_of(arrangement_.slots.at[number]);
    }
    char* const lines = memory + arrangement_.groups * arrangement_.group_bytes;
    groups_.memory = memory;
    groups_.bytes_apart = arrangement_.group_bytes;
    groups_.scratch = {reinterpret_cast<S*>(lines), nullptr,
                       reinterpret_cast<Real*>(lines + arrangement_.line_bytes)};
    groups_.sizes = size_vectors_;
    groups_.verdicts = verdicts_;
    for (int number = 0; number < kernel::max_slots; ++number) {
      const Slot& slot = arrangement_.slots.at[number];
      if (slot.input != none) add_transfer(loads_, number, work_.inputs[slot.input], true);
      if (slot.output != none) add_transfer(stores_, number, work_.outputs[slot.output], false);
    }
  }

  void run(Compute compute, Long first, Long end) {
    const int round = arrangement_.groups * width;
    const int most = kernel::ceil_div(int(std::min<Long>(round, end - first)), width);
    std::fill_n(sizes_, most * width, kernel::no_index);
    std::fill_n(size_vectors_, most, Real(T(kernel::no_index)));
    for (; first < end; first += round) {
      const int count = int(std::min<Long>(round, end - first));
      groups_.count = kernel::ceil_div(count, width);
      if (work_.sizes.data != nullptr) read_sizes(first, count);
      const Round now{first, count, int(std::min<Long>(round, end - first - count)), lookahead_.is_shared()};
      for (int i = 0; i < loads_.count; ++i) loads_.at[i].load(now, sizes_);
      lookahead_.begin_program();
      compute(&groups_);
      if (is_unremarkable())
        report_success(first, count);
      else
        for (int group = 0; group < groups_.count; ++group)
          conclude(group, first + Long{group} * width, std::min(width, count - group * width));
      for (int i = 0; i < stores_.count; ++i) stores_.at[i].store(now);
    }
  }

 private:
  char* slot_of(int number, int group) const {
    return groups_.memory + group * groups_.bytes_apart + groups_.offsets[number];
  }

  void read_sizes(Long first, int count) {
    for (int at = 0; at < kernel::round_up(count, width); ++at) {
      sizes_[at] = kernel::size_at(work_, first + std::min(at, count - 1));
      size_vectors_[at / width].v[at % width] = T(sizes_[at] < 0 ? kernel::no_index : sizes_[at]);
    }
  }

  void add_transfer(Transfers& transfers, int number, const Operand& operand, bool loading) {
    if (operand.data == nullptr) return;
    const Place<T> place{reinterpret_cast<Real*>(slot_of(number, 0)), groups_.bytes_apart / vector_bytes};
    new (&transfers.at[transfers.count++])
        Transfer<T>(job_, operand, arrangement_.slots.at[number], loading, place, lookahead_.add());
  }

  bool is_unremarkable() const {
    kernel::MaskOf<S> remarkable = work_.sizes.data != nullptr || work_.factor_status.data != nullptr;
    for (int group = 0; group < groups_.count; ++group)
      remarkable = remarkable | verdicts_[group].is_remarkable();
    return !any(remarkable);
  }

  void report_success(Long first, int count) const {
    if (work_.status.data == nullptr || work_.shares_status) return;
    if (kernel::is_evenly_spaced(work_.status, work_.batch) && work_.status.batch_strides[0] == sizeof(int))
      std::memset(work_.status.data + first * sizeof(int), 0, count * sizeof(int));
    else
      for (int at = 0; at < count; ++at) kernel::report(work_, first + at, 0, false);
  }

  // Seals the group's results and reports its statuses.
  [[gnu::flatten]] void conclude(int group, Long first, int count) {
    kernel::Verdict<S>& verdict = verdicts_[group];
    Real prior(0);
    for (int lane = 0; lane < width; ++lane)
      prior.v[lane] =
          T(kernel::prior_failure(work_, first + std::min(lane, count - 1), sizes_[group * width + lane]));
    verdict.overrule(prior);
    const auto fatal = verdict.is_fatal(job_.program->traits.singular_is_fatal);
    for (int number = 0; number < kernel::max_slots && (any(fatal) || work_.sizes.data != nullptr);
         ++number) {
      const Slot& slot = arrangement_.slots.at[number];
      const auto seal = [&]<class Held>(Held) {
        const kernel::Matrix<Held> result{reinterpret_cast<Held*>(slot_of(number, group)), slot.rows,
                                          slot.columns, pitch_of(slot)};
        kernel::seal(kernel::Team<1, 1>(), result, slot, fatal, size_vectors_[group]);
      };
      if (slot.is_sealed())
        is_complex(type_of(slot.element, job_.type)) ? seal(kernel::Complex<Real>{}) : seal(Real{});
    }
    const Real status = verdict.status(), is_fatal = select(fatal, Real(1), Real(0));
    for (int lane = 0; lane < count; ++lane)
      kernel::report(work_, first + lane, int(status.v[lane]), is_fatal.v[lane] != 0);
  }

  const Job& job_;
  const kernel::Work& work_;
  const Arrangement& arrangement_;
  Lookahead lookahead_;
  Groups<S> groups_;
  Transfers loads_, stores_;
  int sizes_[most_groups * width];
  Real size_vectors_[most_groups];
  kernel::Verdict<S> verdicts_[most_groups];
};

void run(const Job& job, Long first, Long end, char* memory) {
  if (suits_row_product(job)) return multiply_by_rows(job, first, end);
  const Preparation& prepared = Preparation::of(job);
  with_scalar<Lanes<float>, Lanes<double>>(job.type, [&]<class S>(S) {
    Runner<S>(job, prepared.arrangement, memory).run(prepared.compute, first, end);
  });
}

std::size_t memory_bytes(const Job& job) {
  return suits_row_product(job) ? 0 : Preparation::of(job).arrangement.bytes();
}

}  // namespace
}  // namespace manymat::cpu

// The build names the instruction set.
extern "C" [[gnu::visibility("default")]] constinit const manymat::cpu::InstructionSet MANYMAT_SET_SYMBOL{
    MANYMAT_SET_NAME, manymat::cpu::vector_bytes, manymat::cpu::run, manymat::cpu::memory_bytes,
    manymat::cpu::suits_row_product};
