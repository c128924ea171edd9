#include "mcmc/split_chains.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "mcmc/series_kernels.hpp"

namespace gibbous {
namespace {

constexpr std::size_t kGap = kLagsAtOnce + kMaxLanes;
constexpr int kMostDirectLags = 512;  // about where a Fourier transform becomes cheaper

}  // namespace

SplitChains::SplitChains(int n_halves, int length)
    : n_halves_(n_halves), length_(length), centred_(n_halves * (length + kGap)), means_(n_halves) {}

double* SplitChains::half(int index) { return centred_.data() + index * (length_ + kGap); }

void SplitChains::set(const double* values) {
  double squares = 0;
  for (int index = 0; index < n_halves_; ++index, values += length_) {
    const Moments moments = series_kernels().moments(values, length_);
    std::transform(values, values + length_, half(index),
                   [mean = moments.mean](double x) { return x - mean; });
    means_[index] = moments.mean;
    squares += moments.squares;
  }
  const double between = series_kernels().moments(means_.data(), n_halves_).squares / (n_halves_ - 1);
  within_ = squares / n_halves_ / (length_ - 1);
  pooled_ = squares / n_halves_ / length_ + between;
  products_.clear();
}

double SplitChains::rhat() const { return std::sqrt(pooled_ / within_); }

void SplitChains::sum_all_lags() {
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> series(std::bit_ceil(2 * static_cast<std::size_t>(length_)));
  std::vector<std::complex<double>> spectrum(series.size() / 2 + 1), power(spectrum.size());
  for (int index = 0; index < n_halves_; ++index) {
    std::copy_n(half(index), length_, series.begin());
    fft.fwd(spectrum.data(), series.data(), std::ssize(series));
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]);
  }
  products_.resize(series.size());
  fft.inv(products_.data(), power.data(), std::ssize(series));
}

double SplitChains::autocorrelation(int lag) {
  while (lag >= std::ssize(products_)) {
    const auto first = std::ssize(products_);
    if (first >= kMostDirectLags) {
      sum_all_lags();
      break;
    }
    products_.resize(first + kLagsAtOnce);
    for (int index = 0; index < n_halves_; ++index) {
      series_kernels().add_lagged_products(half(index), length_, first, &products_[first]);
    }
  }
  return 1 - (within_ - products_[lag] / n_halves_ / length_) / pooled_;
}

double SplitChains::ess() {
  const double count = static_cast<double>(n_halves_) * length_;
  if (pooled_ == 0) return count;
  double even = 1, pair = 1 + autocorrelation(1), smallest = pair, total = 0;
  for (int lag = 2; lag < length_ - 2 && pair > 0; lag += 2) {
    smallest = std::min(smallest, pair);
    total += smallest;
    even = autocorrelation(lag);
    pair = even + autocorrelation(lag + 1);
  }
  const double time = 2 * total - 1 + (even > 0 || pair >= 0 ? even : 0);
  return count / std::max(time, 1 / std::log10(count));
}

}  // namespace gibbous
