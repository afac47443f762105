#include "cuda/cache.hpp"

#include <sys/resource.h>
#include <sys/stat.h>

#include <csignal>
#include <random>

#include "sandbox.hpp"

namespace manymat::test {
namespace {

using namespace cuda;
namespace fs = std::filesystem;

constexpr uid_t another_user = 54321;

const KernelSource set_seven{"set_seven", R"(extern "C" __global__ void set_seven(int* out) { *out = 7; })"};

std::string key(int number) { return cache_key({"kernel", std::to_string(number)}, 90); }
Cubin cubin(std::size_t bytes = 1000, char fill = 'x') { return {std::string(bytes, fill), 13000}; }

int run_set_seven() {
  const Kernel kernel(set_seven, 0);
  const DeviceScope scope(0);
  int result = 0;
  int* parameter = &result;
  kernel.launch(1, 32, 0, nullptr, &parameter);
  return result;
}

class Cache : public Sandbox {
 protected:
  fs::path entry(const std::string& key) const { return folder / (key + ".kernel"); }
  std::ptrdiff_t file_count() const { return std::distance(fs::directory_iterator(folder), {}); }

  static void age(const fs::path& path, int hours) {
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  const fs::path folder = root / "cache";
};

TEST_F(Cache, TheFolderFollowsTheEnvironment) {
  set("HOME", "/home/someone");
  set("XDG_CACHE_HOME", "/caches");
  EXPECT_EQ(cache_directory(), folder);
  set("MANYMAT_CACHE_DIR", "");
  EXPECT_EQ(cache_directory(), "/caches/manymat");
  set("XDG_CACHE_HOME", "relative");
  EXPECT_EQ(cache_directory(), "/home/someone/.cache/manymat");
}

TEST_F(Cache, TheKeyCoversSourceAndArchitecture) {
  EXPECT_EQ(cache_key({"a", "b"}, 90), cache_key({"a", "b"}, 90));
  EXPECT_NE(cache_key({"a", "b"}, 90), cache_key({"a", "b"}, 80));
  EXPECT_NE(cache_key({"a", "b"}, 90), cache_key({"a", "c"}, 90));
  EXPECT_NE(cache_key({"a", "b"}, 90), cache_key({"ab", ""}, 90));
}

TEST_F(Cache, EntriesArePrivateAndSafeToDelete) {
  for (int round = 0; round < 2; ++round) {
    EXPECT_FALSE(read_cache(key(0)));
    write_cache(key(0), cubin());
    EXPECT_EQ(read_cache(key(0)).value().image, cubin().image);
    EXPECT_EQ(read_cache(key(0)).value().nvrtc_version, 13000);
    EXPECT_EQ(fs::status(folder).permissions(), fs::perms(0700));
    EXPECT_EQ(fs::status(entry(key(0))).permissions(), fs::perms(0600));
    fs::remove_all(folder);
  }
}

TEST_F(Cache, AnyTruncationOrFlippedBitIsAMiss) {
  const std::string name = key(0), whole = encode_entry(name, cubin(100));
  EXPECT_FALSE(decode_entry(key(1), whole));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    EXPECT_FALSE(decode_entry(name, whole.substr(0, i)));
    for (int bit = 0; bit < 8; ++bit) {
      std::string damaged = whole;
      damaged[i] ^= char(1 << bit);
      EXPECT_FALSE(decode_entry(name, damaged));
    }
  }
}

TEST_F(Cache, AnEntrySplicedAtRandomIsAMiss) {
  std::mt19937 random(1);
  const std::string name = key(0), whole = encode_entry(name, cubin(100));
  const std::string pieces = whole + encode_entry(key(1), cubin(100, '\n')) + std::string(40, '\0');
  for (int trial = 0; trial < 20'000; ++trial) {
    std::string damaged = whole;
    for (int edits = 1 + random() % 3; edits > 0; --edits) {
      const std::size_t at = random() % (damaged.size() + 1), removed = random() % 40;
      const std::size_t from = random() % pieces.size(), added = random() % 40;
      damaged.replace(at, removed, pieces, from, added);
    }
    EXPECT_EQ(decode_entry(name, damaged).has_value(), damaged == whole);
  }
}

TEST_F(Cache, AFolderOrAPipeInAnEntrysPlaceIsAMiss) {
  write_cache(key(0), cubin());
  fs::create_directory(entry(key(1)));
  ASSERT_EQ(mkfifo(entry(key(2)).c_str(), 0600), 0);
  EXPECT_FALSE(read_cache(key(1)));
  EXPECT_FALSE(read_cache(key(2)));
}

TEST_F(Cache, ADamagedEntryIsCompiledAgain) {
  EXPECT_TRUE(precompile(set_seven, 90));
  fs::resize_file(entry(cache_key(set_seven, 90)), 100);
  EXPECT_TRUE(precompile(set_seven, 90));
  EXPECT_FALSE(precompile(set_seven, 90));
}

TEST_F(Cache, AWarmCacheNeedsNoCompiler) {
  set("MANYMAT_LOG", "1");
  in_fresh_process(
      [&] {
        EXPECT_TRUE(in_processes(1, [](int) { return precompile(set_seven, 90); }));
        set("MANYMAT_LIBNVRTC", (root / "missing.so").c_str());
        EXPECT_EQ(run_set_seven(), 7);
        EXPECT_ERROR(precompile(set_seven, 80), "pip install \"manymat[cuda13]\"");
        set("MANYMAT_LIBNVRTC", MANYMAT_EMULATOR_LIBRARY);
        EXPECT_EQ(nvrtc_version(), 13000);
      },
      "compiled set_seven for sm_90 in .* ms.*cache hit: set_seven for sm_90 in .* ms");
}

TEST_F(Cache, AnEntryThatTheDriverRefusesIsReplaced) {
  in_fresh_process([&] {
    write_cache(cache_key(set_seven, 90), {"\177ELF from a later toolkit", 14000});
    set("MANYMAT_LIBNVRTC", (root / "missing.so").c_str());
    EXPECT_ERROR(run_set_seven(), "NVRTC 14.0 made it, but the driver is for CUDA 13.0");
    set("MANYMAT_LIBNVRTC", MANYMAT_EMULATOR_LIBRARY);
    EXPECT_EQ(run_set_seven(), 7);
    EXPECT_EQ(read_cache(cache_key(set_seven, 90)).value().nvrtc_version, 13000);
  });
}

TEST_F(Cache, WhatOthersCanWriteIsNotTrusted) {
  in_fresh_process([&] {
    write_cache(key(0), cubin());
    fs::permissions(folder, fs::perms(0777));
    EXPECT_FALSE(read_cache(key(0)));
    EXPECT_ERROR(write_cache(key(1), cubin()), "other users can write");
    EXPECT_EQ(run_set_seven(), 7);
    fs::permissions(folder, fs::perms(0755));
    EXPECT_TRUE(read_cache(key(0)));
    fs::permissions(entry(key(0)), fs::perms(0660));
    EXPECT_FALSE(read_cache(key(0)));
    ASSERT_EQ(warnings.size(), 1u);
    EXPECT_CONTAINS(warnings[0], folder.string());
  });
}

TEST_F(Cache, RootsReadOnlyCacheServesOthersButNotTheReverse) {
  write_cache(key(0), cubin());
  write_cache(key(1), cubin());
  if (geteuid() != 0 || chown(entry(key(1)).c_str(), another_user, -1) != 0) GTEST_SKIP() << "needs root";
  EXPECT_FALSE(read_cache(key(1)));
  for (const fs::path& path : {root, folder, entry(key(0))}) fs::permissions(path, fs::perms(0755));
  EXPECT_TRUE(in_processes(1, [](int) {
    if (setuid(another_user) != 0) return false;
    offer_to_cache(key(2), cubin());
    return read_cache(key(0)) && !read_cache(key(2));
  }));
}

TEST_F(Cache, AFolderThatCannotBeMadeCostsOnlyACompile) {
  in_fresh_process([&] {
    write_text(folder, "a file");
    EXPECT_EQ(run_set_seven(), 7);
    EXPECT_ERROR(precompile(set_seven, 90), "cannot write to the kernel cache " + folder.string());
    EXPECT_EQ(warnings.size(), 1u);
  });
}

TEST_F(Cache, AFailedWriteLeavesNothing) {
  EXPECT_TRUE(in_processes(1, [](int) {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit as_if_full{100, 100};
    setrlimit(RLIMIT_FSIZE, &as_if_full);
    return error_of([] { write_cache(key(0), cubin()); }).starts_with("cannot write");
  }));
  EXPECT_EQ(file_count(), 0);
}

TEST_F(Cache, AFullFolderWarnsOnceAndStillServes) {
  in_fresh_process([&] {
    write_cache(key(0), cubin(100'000));
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit as_if_full{50'000, 50'000};
    setrlimit(RLIMIT_FSIZE, &as_if_full);
    for (int i = 1; i < 3; ++i) offer_to_cache(key(i), cubin(100'000));
    ASSERT_EQ(warnings.size(), 1u);
    EXPECT_CONTAINS(warnings[0], folder.string());
    EXPECT_TRUE(read_cache(key(0)));
    EXPECT_EQ(file_count(), 1);
  });
}

TEST_F(Cache, TheLeastRecentlyUsedGoFirst) {
  set("MANYMAT_CACHE_MB", "1");
  for (int i = 0; i < 3; ++i) {
    write_cache(key(i), cubin(300'000));
    age(entry(key(i)), 10 - i);
  }
  const fs::path foreign = folder / "notes.kernel", abandoned = entry(key(8)) += ".1.tmp",
                 being_written = entry(key(9)) += ".2.tmp";
  for (const fs::path& path : {foreign, abandoned, being_written})
    write_text(path, std::string(2 << 20, 'x'));
  age(foreign, 100);
  age(abandoned, 100);

  EXPECT_TRUE(read_cache(key(0)));
  write_cache(key(3), cubin(300'000));
  for (const int i : {0, 1, 2, 3}) EXPECT_EQ(fs::exists(entry(key(i))), i != 1) << i;
  EXPECT_TRUE(fs::exists(foreign) && fs::exists(being_written) && !fs::exists(abandoned));
}

TEST_F(Cache, ManySmallEntriesStayWithinTheLimit) {
  set("MANYMAT_CACHE_MB", "1");
  for (int i = 0; i < 400; ++i) write_cache(key(i), cubin(5000));
  const std::uintmax_t bytes = file_count() * fs::file_size(entry(key(399)));
  EXPECT_LE(bytes, 1u << 20);
  EXPECT_GE(bytes, 1'000'000u);
  set("MANYMAT_CACHE_MB", "1GB");
  EXPECT_ERROR(write_cache(key(0), cubin()), "MANYMAT_CACHE_MB is \"1GB\"");
}

TEST_F(Cache, SixteenProcessesShareAColdCache) {
  EXPECT_TRUE(in_processes(16, [](int) {
    for (int i = 0; i < 20; ++i) {
      const Cubin written = cubin(20'000, char('a' + i));
      write_cache(key(i), written);
      if (read_cache(key(i)).value().image != written.image) return false;
    }
    return true;
  }));
  EXPECT_EQ(file_count(), 20);
}

}  // namespace
}  // namespace manymat::test
