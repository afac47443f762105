#include "cpu/lapack/routines.hpp"

#include <dlfcn.h>

#include <atomic>
#include <iterator>
#include <memory>
#include <stdexcept>

#include "cpu/lapack.hpp"
#include "support/hook.hpp"
#include "support/library.hpp"
#include "support/log.hpp"

namespace manymat::cpu {
namespace lapack {
namespace {

using Source = void*(const char* name);

struct Names {
  const char *real, *complex = real;
};
constexpr Names names[] = {{"gemm"},           {"gemv"},           {"trsm"},           {"trsv"},
                           {"potrf"},          {"potri"},          {"trtri"},          {"getrf"},
                           {"larf"},           {"geqrf"},          {"orgqr", "ungqr"}, {"ormqr", "unmqr"},
                           {"syevd", "heevd"}, {"sygvd", "hegvd"}, {"gesdd"},          {"geevx"}};
static_assert(std::size(names) == std::size_t(Routine::count));

// Never destroyed: the interpreter that owns the callback may be gone by then.
Hook<Source>& source_hook() {
  static auto& hook = *new Hook<Source>;
  return hook;
}

bool fill(Library& table, const std::function<Source>& source) {
  for (int routine = 0; routine < int(Routine::count); ++routine)
    for (int type = 0; type < 4; ++type) {
      const Names& both = names[routine];
      const std::string name = "sdcz"[type] + std::string(is_complex(Type(type)) ? both.complex : both.real);
      table.routines[routine][type] = source(name.c_str());
      if (table.routines[routine][type] == nullptr) return false;
    }
  return true;
}

bool fill_from_system(Library& table) {
  try {
    const SharedLibrary system("lapack", {"libopenblas.so.0", "liblapack.so.3", "libmkl_rt.so.2"}, "");
    return fill(table, [&](const char* name) {
      void (*routine)() = nullptr;
      system.bind(routine, (name + std::string("_")).c_str());
      return reinterpret_cast<void*>(routine);
    });
  } catch (const std::runtime_error& error) {
    log(error.what() + std::string("Large matrices will be slow."));
    return false;
  }
}

// Looks in the library that holds the routines, and so also in those that it depends on.
void find_thread_count(Library& table) {
  Dl_info holder;
  if (dladdr(table.routines[int(Routine::gemm)][0], &holder) == 0) return;
  void* const handle = dlopen(holder.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return;
  constexpr const char* pairs[][2] = {{"scipy_openblas_get_num_threads", "scipy_openblas_set_num_threads"},
                                      {"openblas_get_num_threads", "openblas_set_num_threads"},
                                      {"flexiblas_get_num_threads", "flexiblas_set_num_threads"},
                                      {"MKL_Get_Max_Threads", "MKL_Set_Num_Threads"}};
  for (const auto& pair : pairs) {
    void *const get = dlsym(handle, pair[0]), *const set = dlsym(handle, pair[1]);
    if (get == nullptr || set == nullptr) continue;
    table.get_threads = reinterpret_cast<int (*)()>(get);
    table.set_threads = reinterpret_cast<void (*)(int)>(set);
    return;
  }
}

std::unique_ptr<Library> load() {
  auto table = std::make_unique<Library>();
  const auto source = source_hook().get();
  if (!(source && fill(*table, *source)) && !fill_from_system(*table)) return std::make_unique<Library>();
  find_thread_count(*table);
  return table;
}

}  // namespace

const Library* library() {
  // Threads that come first together each load a table, since waiting for one another could deadlock.
  static constinit std::atomic<const Library*> published = nullptr;
  const Library* table = published.load();
  if (table == nullptr) {
    auto loaded = load();
    if (published.compare_exchange_strong(table, loaded.get())) table = loaded.release();
  }
  return table->routines[0][0] != nullptr ? table : nullptr;
}

}  // namespace lapack

void set_lapack_source(std::function<void*(const char*)> source) {
  lapack::source_hook().set(std::move(source));
}

}  // namespace manymat::cpu
