#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "core/checks.hpp"
#include "gibbous/mcmc/chains.hpp"

namespace gibbous {
namespace {

/// The least of the machine's memory, the container's, and the process's address space.
double usable_bytes() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (double cap = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> cap) bytes = std::min(bytes, cap);
  if (rlimit cap{}; getrlimit(RLIMIT_AS, &cap) == 0)
    bytes = std::min(bytes, static_cast<double>(cap.rlim_cur));
  return bytes;
}

double gigabytes(double bytes) { return std::round(bytes / 1e8) / 10; }

}  // namespace

void check_draws_fit(const Control& control, std::int64_t bytes_per_draw) {
  control.validate();
  const double bytes_per_round = static_cast<double>(bytes_per_draw) * control.n_chains;
  const double needed = bytes_per_round * static_cast<double>(control.n_saved());
  const double allowed = usable_bytes() / 2;
  const double rounds = std::max(1.0, std::floor(allowed / bytes_per_round));
  require(needed <= allowed, "the draws would take ", gigabytes(needed), " GB, more than the ",
          gigabytes(allowed), " GB that is half of the usable memory; thin=",
          std::ceil(static_cast<double>(control.n_iter - control.warmup) / rounds), " would fit");
}

}  // namespace gibbous
