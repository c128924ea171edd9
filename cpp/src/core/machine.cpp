#include "gibbous/core/machine.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/system.hpp"

namespace gibbous {
namespace {

/// The memory that the system itself allows.
double system_bytes() {
#if defined(_WIN32)
  MEMORYSTATUSEX memory{};
  memory.dwLength = sizeof memory;
  return GlobalMemoryStatusEx(&memory) ? static_cast<double>(memory.ullTotalPhys) : HUGE_VAL;
#else
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  rlimit cap{};
  return getrlimit(RLIMIT_AS, &cap) == 0 ? std::min(physical, static_cast<double>(cap.rlim_cur)) : physical;
#endif
}

/// A file's number at this position. It is infinite for "max", for -1 and for a file that is not there.
double number_in(const std::string& path, int position = 0) {
  std::ifstream file(path);
  double number = 0;
  for (int k = 0; k <= position; ++k) file >> number;
  return file && number > 0 ? number : HUGE_VAL;
}

double cores_for(double quota, double period) { return std::isfinite(period) ? quota / period : HUGE_VAL; }

}  // namespace

GroupLimits group_limits(const std::string& root) {
  GroupLimits least{HUGE_VAL, HUGE_VAL};
  const auto allow = [](double& limit, double found) { limit = std::min(limit, found); };
  const std::string mount = root + "/sys/fs/cgroup";
  std::ifstream groups(root + "/proc/self/cgroup");
  // A line is "id:controllers:path". Version 2 names no controllers.
  for (std::string id, controllers, path;
       getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    const auto has = [list = "," + controllers + ","](const std::string& name) {
      return list.find("," + name + ",") != std::string::npos;
    };
    // A container may mount its own group as the top one, so the walk goes past folders that are not there.
    for (path += "/"; path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      if (controllers.empty()) {
        const std::string cpu = mount + path + "/cpu.max";
        allow(least.bytes, number_in(mount + path + "/memory.max"));
        allow(least.cores, cores_for(number_in(cpu), number_in(cpu, 1)));
      }
      if (has("memory")) allow(least.bytes, number_in(mount + "/memory" + path + "/memory.limit_in_bytes"));
      if (has("cpu")) {
        const std::string cpu = mount + "/cpu" + path + "/cpu.cfs_";
        allow(least.cores, cores_for(number_in(cpu + "quota_us"), number_in(cpu + "period_us")));
      }
    }
  }
  return least;
}

double usable_bytes() { return std::min(system_bytes(), group_limits().bytes); }

}  // namespace gibbous
