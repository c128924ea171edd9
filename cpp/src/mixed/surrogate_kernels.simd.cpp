#include "mixed/surrogate_kernels.hpp"

#include "core/simd/vec.hpp"
#include "gibbous/likelihoods/batch.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kMost = Batch::kMostInputs;

void add_scaled(int n, const double* start, double scale, const double* values, double* out) {
  for (int i = 0; i < n; i += kLanes)
    store(out + i, (start != nullptr ? load(start + i) : Vec{}) + scale * load(values + i));
}

/// A Cholesky factorisation in which each entry is clipped to what the diagonal has left, multiplied out
/// again. It keeps a positive semidefinite matrix as it is, and the positive diagonal of any other.
GIBBOUS_INLINE void make_semidefinite(Vec* w, int size) {
  Vec factor[triangle_index(kMost, 0)];
  for (int a = 0; a < size; ++a) {
    Vec* row = factor + triangle_index(a, 0);
    Vec left = w[triangle_index(a, a)];
    for (int b = 0; b < a; ++b) {
      const Vec* above = factor + triangle_index(b, 0);
      Vec known{};
      for (int c = 0; c < b; ++c) known += row[c] * above[c];
      const Vec most = sqrt(left);
      row[b] = above[b] > 0 ? max(-most, min(most, (w[triangle_index(a, b)] - known) / above[b])) : Vec{};
      w[triangle_index(a, b)] = known + row[b] * above[b];
      left = max(Vec{}, left - row[b] * row[b]);
    }
    row[a] = sqrt(left);
  }
}

template <int kKnown>
GIBBOUS_INLINE void settle_known(const CellGaussians& cells, const double* const* at,
                                 const double* const* most_weight) {
  const int size = kKnown > 0 ? kKnown : cells.n_predictors;
  for (int i = 0; i < cells.n; i += kLanes) {
    Vec w[triangle_index(kKnown > 0 ? kKnown : kMost, 0)], shrink[kKnown > 0 ? kKnown : kMost];
    for (int a = 0; a < size; ++a) {
      const Vec whole = max(Vec{}, load(cells.weight[triangle_index(a, a)] + i)),
                most = load(most_weight[a] + i);
      w[triangle_index(a, a)] = min(most, whole);
      if (size > 1) shrink[a] = whole > most ? sqrt(most / whole) : splat(1);
      for (int b = 0; b < a; ++b)
        w[triangle_index(a, b)] = load(cells.weight[triangle_index(a, b)] + i) * shrink[a] * shrink[b];
    }
    if (size > 1) make_semidefinite(w, size);
    for (int a = 0; a < size; ++a) {
      Vec slope = load(cells.linear[a] + i);
      for (int b = 0; b < size; ++b)
        slope += w[triangle_index(a, b)] * (load(at[b] + i) - load(cells.centre[b] + i));
      store(cells.linear[a] + i, slope);
      for (int b = 0; b <= a; ++b) store(cells.weight[triangle_index(a, b)] + i, w[triangle_index(a, b)]);
    }
  }
}

void settle(const CellGaussians& cells, const double* const* at, const double* const* most_weight) {
  if (cells.n_predictors == 1) return settle_known<1>(cells, at, most_weight);
  cells.n_predictors == 2 ? settle_known<2>(cells, at, most_weight) : settle_known<0>(cells, at, most_weight);
}

double subtract(const CellGaussians& cells, const double* const* eta, const double* value,
                const double* baseline, double* const* slope) {
  const int n = cells.n;
  Vec total{};
  for (int i = 0; i < n && value != nullptr; i += kLanes)
    total += baseline != nullptr ? load(value + i) - load(baseline + i) : load(value + i);
  for (int a = 0; a < cells.n_predictors; ++a) {
    const double *own = eta[a], *own_centre = cells.centre[a], *linear = cells.linear[a];
    double* out = slope[a];
    for (int b = 0; b < cells.n_predictors; ++b) {
      const double *other = eta[b], *centre = cells.centre[b], *weight = cells.weight[triangle_index(a, b)];
      for (int i = 0; i < n; i += kLanes) {
        prefetch(weight + i, n), prefetch(linear + i, n);
        const Vec pull = load(weight + i) * (load(other + i) - load(centre + i)),
                  push = a == b ? load(linear + i) : Vec{};
        total -= (push - 0.5 * pull) * (load(own + i) - load(own_centre + i));
        store(out + i, load(out + i) - (push - pull));
      }
    }
  }
  return value != nullptr ? sum(total) : 0;
}

void weigh_columns(const double* a, int n, int stride, const double* weight, int first, int end,
                   double* out) {
  for (int c = first / kLanes * kLanes; c < end; c += kLanes) {
    const Mask inside = (lane_numbers() >= splat(first - c)) & (lane_numbers() < splat(end - c));
    for (int i = 0, at = c; i < n; ++i, at += stride)
      store(out + at, inside ? weight[i] * load(a + at) : load(out + at));
  }
}

}  // namespace

const SurrogateKernels surrogate_kernels = {add_scaled, settle, subtract, weigh_columns};

}  // namespace gibbous::GIBBOUS_ISA
