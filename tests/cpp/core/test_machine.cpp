#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <random>

#include "gibbous/core/instruction_set.hpp"
#include "gibbous/core/machine.hpp"
#include "testing.hpp"

namespace {

namespace fs = std::filesystem;

/// The limits on a system with these lines in /proc/self/cgroup, and these files under /sys/fs/cgroup.
gibbous::GroupLimits limits(const std::string& groups, const std::map<std::string, std::string>& files) {
  const fs::path root = fs::temp_directory_path() / ("gibbous-" + std::to_string(std::random_device()()));
  const auto write = [](const fs::path& path, const std::string& text) {
    fs::create_directories(path.parent_path());
    std::ofstream(path) << text << '\n';
  };
  write(root / "proc/self/cgroup", groups);
  for (const auto& [name, text] : files) write(root / "sys/fs/cgroup" / name, text);
  const auto found = gibbous::group_limits(root.string());
  fs::remove_all(root);
  return found;
}

}  // namespace

TEST_CASE("the tightest of nested version 2 groups counts") {
  const auto found = limits("0::/jobs/7/step", {{"jobs/memory.max", "9000"},
                                                {"jobs/7/memory.max", "4000"},
                                                {"jobs/7/step/memory.max", "max"},
                                                {"jobs/8/memory.max", "10"},
                                                {"jobs/cpu.max", "max 100000"},
                                                {"jobs/7/step/cpu.max", "150000 100000"}});
  CHECK(found.bytes == 4000);
  CHECK(found.cores == 1.5);
}

TEST_CASE("version 1 has a group for each controller") {
  const auto found = limits("5:cpuset:/other\n4:memory:/job\n3:cpu,cpuacct:/slice\n0::/",
                            {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                             {"memory/job/memory.limit_in_bytes", "2000"},
                             {"cpu/cpu.cfs_quota_us", "-1"},
                             {"cpu/cpu.cfs_period_us", "100000"},
                             {"cpu/other/cpu.cfs_quota_us", "1000"},
                             {"cpu/other/cpu.cfs_period_us", "50000"},
                             {"cpu/slice/cpu.cfs_quota_us", "150000"},
                             {"cpu/slice/cpu.cfs_period_us", "50000"}});
  CHECK(found.bytes == 2000);
  CHECK(found.cores == 3);
}

TEST_CASE("a container sees its own group at the top") {
  CHECK(limits("0::/", {{"memory.max", "500"}}).bytes == 500);
  CHECK(limits("4:memory:/docker/abc", {{"memory/memory.limit_in_bytes", "600"}}).bytes == 600);
}

TEST_CASE("the instruction set that CTest has seen this processor run is found") {
  if (const char* cap = std::getenv("GIBBOUS_SIMD"))
    CHECK(std::string(to_string(gibbous::instruction_set())) == cap);
}

TEST_CASE("the system tells how much memory there is") {
  CHECK(gibbous::usable_bytes() > 1e8);
  CHECK(gibbous::usable_bytes() < 1e15);
}

TEST_CASE("without groups there is no limit") {
  const auto found = limits("", {});
  CHECK(std::isinf(found.bytes));
  CHECK(std::isinf(found.cores));
}
