#include "image.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "block.hpp"
#include "fiber.hpp"
#include "support/digest.hpp"

namespace manymat::emulator {
namespace {

void append_words(std::vector<std::string>& words, const char* text) {
  std::istringstream stream(text ? text : "");
  for (std::string word; stream >> word;) words.push_back(word);
}

// The cache's key knows nothing of these, so a stale kernel is refused here and then compiled again.
std::string stamp() {
  Digest digest;
  digest.add(interface_text).add(prelude_text);
  for (const std::string& word : compile_command()) digest.add(word);
  return "manymat emulated kernel " + digest.hex() + " ";
}

void* open_in(const ScratchDirectory& directory, std::string_view shared_library) {
  static std::atomic<int> count{0};
  const std::string name = "kernel" + std::to_string(count++) + ".so";
  directory.write(name, shared_library);
  void* handle = dlopen((directory.path() / name).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!handle) throw std::runtime_error(dlerror());
  return handle;
}

}  // namespace

std::vector<std::string> compile_command() {
  std::vector<std::string> words;
  append_words(words, std::getenv("CXX"));
  if (words.empty()) words.push_back("c++");
  // At -O1, GCC fuses a multiply and an add only with -fexpensive-optimizations.
  append_words(
      words,
      "-std=c++20 -O1 -shared -fPIC -pipe -w -fvisibility=hidden -fno-exceptions -fno-strict-aliasing "
      "-fno-math-errno -ffp-contract=fast -fexpensive-optimizations");
  // Most kernels take longer to compile than to run.
  append_words(words, "-fno-tree-pta -fno-ivopts -fno-dse");
#ifdef __x86_64__
  if (__builtin_cpu_supports("fma")) words.push_back("-mfma");
#endif
  append_words(words, std::getenv("MANYMAT_EMULATOR_FLAGS"));
  return words;
}

bool sanitizes(const char* what) {
  for (const std::string& word : compile_command()) {
    if (word.starts_with("-fsanitize=") && word.find(what) != word.npos) return true;
  }
  return false;
}

std::string wrap_image(const std::string& shared_library) {
  return stamp() + std::to_string(shared_library.size()) + "\n" + shared_library;
}

const Module& load_image(const void* image) {
  const char* text = static_cast<const char*>(image);
  const std::string expected = stamp();
  if (std::strncmp(text, expected.c_str(), expected.size()) != 0) {
    throw std::runtime_error(
        "this emulator, with these flags, did not compile the kernel (is MANYMAT_LIBNVRTC set to it?)");
  }
  if (sanitizes("address") && !has_address_sanitizer()) {
    throw std::runtime_error(
        "kernels with -fsanitize=address need its library linked to the program or in LD_PRELOAD");
  }
  char* newline = nullptr;
  const std::size_t size = std::strtoull(text + expected.size(), &newline, 10);
  const std::string_view shared_library(newline + 1, size);

  void* handle = nullptr;
  if (sanitizes("")) {
    static const ScratchDirectory kept;  // a sanitizer's report reads the file for its symbols
    handle = open_in(kept, shared_library);
  } else {
    handle = open_in(ScratchDirectory(), shared_library);
  }
  const auto* module = static_cast<const Module*>(dlsym(handle, "manymat_emulated_module"));
  if (!module) throw std::runtime_error("the kernel exports no module");
  *module->services = block_services();
  return *module;
}

ScratchDirectory::ScratchDirectory() : owner_(getpid()) {
  std::string pattern = std::filesystem::temp_directory_path() / "manymat-emulator-XXXXXX";
  if (!mkdtemp(pattern.data())) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  if (getpid() == owner_) std::filesystem::remove_all(path_, ignored);
}

void ScratchDirectory::write(const std::string& name, std::string_view content) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

std::string ScratchDirectory::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path_ / name, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace manymat::emulator
