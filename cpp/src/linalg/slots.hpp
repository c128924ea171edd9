#pragma once

#include <cstdint>
#include <vector>

namespace gibbous {

/// Where each entry of a list goes in a system. Long runs of neighbouring slots, as in a bundle, are added as
/// vectors.
class Slots {
 public:
  void push_back(std::int64_t slot) {
    const auto n = std::ssize(slots_);
    run_length_ = n > 0 && slot == slots_.back() + 1 ? run_length_ + 1 : 1;
    slots_.push_back(slot);
    if (run_length_ == kShortestRun) runs_.push_back({n + 1 - kShortestRun, 0});
    if (run_length_ >= kShortestRun) runs_.back().end = n + 1;
  }
  std::size_t size() const { return slots_.size(); }

  /// system[slot k] += scale * entries[k]
  void add(double scale, const double* __restrict entries, double* __restrict system) const {
    std::int64_t k = 0;
    for (const auto [begin, end] : runs_) {
      for (; k < begin; ++k) system[slots_[k]] += scale * entries[k];
      for (const std::int64_t shift = slots_[k] - k; k < end; ++k) system[k + shift] += scale * entries[k];
    }
    for (; k < std::ssize(slots_); ++k) system[slots_[k]] += scale * entries[k];
  }

 private:
  static constexpr int kShortestRun = 12;
  struct Run {
    std::int64_t begin, end;
  };

  std::vector<std::int64_t> slots_;
  std::vector<Run> runs_;
  std::int64_t run_length_ = 0;
};

}  // namespace gibbous
