#include <algorithm>
#include <cmath>

#include "core/checks.hpp"
#include "gibbous/core/machine.hpp"
#include "gibbous/mcmc/chains.hpp"

namespace gibbous {
namespace {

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
