// Where tuning tables live, and how they are read and replaced.
#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <stdexcept>

#include "support/files.hpp"
#include "support/log.hpp"
#include "tuning/table.hpp"

namespace manymat::tuning {
namespace {

constexpr std::size_t largest_table = 64 << 20;

std::string file_name(int arch) { return "sm_" + std::to_string(arch) + ".csv"; }

std::string user_tables_directory() {
  return user_directory("MANYMAT_TUNING_DIR", "XDG_CONFIG_HOME", ".config");
}

// A missing or empty file has no rows.
std::vector<Row> read_table(const std::filesystem::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file && (errno == ENOENT || errno == ENOTDIR)) return {};
  if (!file) throw_errno("cannot open it");
  const std::string text = read_file(file, largest_table);
  return text.empty() ? std::vector<Row>() : parse_table(text);
}

// The table cannot carry the lock, since each writer replaces it. The system drops a dead writer's lock.
FileDescriptor lock_table(const std::filesystem::path& path) {
  const std::string name = path.string() + ".lock";
  FileDescriptor lock(open(name.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) throw_errno("cannot create " + name);
  while (flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_errno("cannot lock " + name);
  }
  return lock;
}

std::string merged_text(const std::vector<Row>& old_rows, std::span<const Row> new_rows) {
  std::map<RowKey, const Row*> by_key;
  for (const Row& row : old_rows) by_key[key_of(row)] = &row;
  for (const Row& row : new_rows) by_key[key_of(row)] = &row;
  std::vector<Row> sorted;
  for (const auto& [key, row] : by_key) sorted.push_back(*row);
  return format_table(sorted);
}

void merge(const std::filesystem::path& path, std::span<const Row> rows) {
  make_directories(path.parent_path(), 0777);
  const FileDescriptor lock = lock_table(path);
  const std::string text = merged_text(read_table(path), rows);
  try {
    parse_table(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(std::string("a new row would damage it at ") + error.what());
  }
  const FileDescriptor directory(open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!directory) throw_errno("cannot open its folder");
  publish_file(directory, path.filename(), text, 0666, Durability::synced);
}

// Such rows are kept, since another release may know their program.
std::string complaint_about_programs(const std::vector<Row>& rows) {
  std::string known;
  for (const cuda::EmbeddedFile& file : cuda::kernel_headers())
    if (const std::filesystem::path header = file.name; header.parent_path() == "manymat/program")
      known += " " + header.stem().string() + ",";
  for (const Row& row : rows)
    if (known.find(" " + row.program + ",") == std::string::npos)
      return "there is no program " + row.program + ", so its rows go unused; the programs are" +
             known.substr(0, known.size() - 1);
  return {};
}

Tables load_tables(int arch, std::string& warning) {
  Tables found;
  for (const cuda::EmbeddedFile& file : shipped_tables()) {
    if (file.name == file_name(arch)) found.shipped = parse_table(file.text);
  }
  if (user_tables_directory().empty()) return found;
  const std::filesystem::path path = user_table_path(arch);
  try {
    found.user = read_table(path);
    if (const std::string complaint = complaint_about_programs(found.user); !complaint.empty())
      warning = "in the tuning table " + path.string() + ", " + complaint;
  } catch (const std::runtime_error& error) {
    warning = "ignoring the tuning table " + path.string() + ": " + error.what();
  }
  return found;
}

}  // namespace

std::filesystem::path user_table_path(int arch) {
  const std::filesystem::path directory = user_tables_directory();
  if (directory.empty()) throw std::runtime_error("this user has no home folder: set MANYMAT_TUNING_DIR");
  return directory / file_name(arch);
}

void merge_into_table(const std::filesystem::path& path, std::span<const Row> rows) {
  try {
    // Resolved, so that a symbolic link to the table stays one.
    merge(std::filesystem::weakly_canonical(std::filesystem::absolute(path)), rows);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot update the tuning table " + path.string() + ": " + error.what());
  }
}

const Tables& tables(int arch) {
  static std::mutex mutex;
  static auto& loaded = *new std::map<int, Tables>;  // threads can outlive static objects
  std::string warning;
  std::unique_lock lock(mutex);
  auto found = loaded.find(arch);
  if (found == loaded.end()) found = loaded.emplace(arch, load_tables(arch, warning)).first;
  lock.unlock();  // the warning handler may need Python's lock
  if (!warning.empty()) warn(warning);
  return found->second;
}

}  // namespace manymat::tuning
