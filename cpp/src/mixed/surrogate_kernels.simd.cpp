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
GIBBOUS_INLINE void bound_known(const CellGaussians& cells, const double* const* most_weight) {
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
      for (int b = 0; b <= a; ++b) store(cells.weight[triangle_index(a, b)] + i, w[triangle_index(a, b)]);
    }
  }
}

void bound_weights(const CellGaussians& cells, const double* const* most_weight) {
  if (cells.n_predictors == 1) return bound_known<1>(cells, most_weight);
  cells.n_predictors == 2 ? bound_known<2>(cells, most_weight) : bound_known<0>(cells, most_weight);
}

void move_slopes(const CellGaussians& cells, const double* const* from) {
  for (int a = 0, n = cells.n; a < cells.n_predictors; ++a) {
    for (int b = 0; b < cells.n_predictors; ++b) {
      const double *weight = cells.weight[triangle_index(a, b)], *start = from[b], *centre = cells.centre[b];
      double* linear = cells.linear[a];
      for (int i = 0; i < n; i += kLanes)
        store(linear + i, load(linear + i) + load(weight + i) * (load(start + i) - load(centre + i)));
    }
  }
}

/// Takes off the terms in predictor `a` alone if kDiagonal, and otherwise those that join it to `b`.
template <bool kDiagonal>
GIBBOUS_INLINE void subtract_pair(const CellGaussians& cells, int a, int b, const double* const* eta,
                                  double* const* slope, Vec& total) {
  const int n = cells.n;
  const double *weight = cells.weight[triangle_index(a, b)], *linear = cells.linear[a];
  const double *eta_a = eta[a], *eta_b = eta[b], *centre_a = cells.centre[a], *centre_b = cells.centre[b];
  double *slope_a = slope[a], *slope_b = slope[b];
  for (int i = 0; i < n; i += kLanes) {
    prefetch(weight + i, n);
    const Vec w = load(weight + i), deviation = load(eta_a + i) - load(centre_a + i), pull = w * deviation;
    if constexpr (kDiagonal) {
      prefetch(linear + i, n);
      const Vec push = load(linear + i);
      total -= (push - 0.5 * pull) * deviation;
      store(slope_a + i, load(slope_a + i) - (push - pull));
    } else {
      const Vec other = load(eta_b + i) - load(centre_b + i);
      total += pull * other;
      store(slope_a + i, load(slope_a + i) + w * other);
      store(slope_b + i, load(slope_b + i) + pull);
    }
  }
}

double subtract(const CellGaussians& cells, const double* const* eta, const double* value,
                const double* baseline, double* const* slope) {
  Vec total{};
  for (int i = 0; i < cells.n && value != nullptr; i += kLanes)
    total += baseline != nullptr ? load(value + i) - load(baseline + i) : load(value + i);
  for (int a = 0; a < cells.n_predictors; ++a) {
    subtract_pair<true>(cells, a, a, eta, slope, total);
    for (int b = 0; b < a; ++b) subtract_pair<false>(cells, a, b, eta, slope, total);
  }
  return value != nullptr ? sum(total) : 0;
}

double kick_and_turn(int n, double kick, const double* gradient, double cosine, double sine, double* z,
                     double* momentum) {
  Vec change{};
  for (int i = 0; i < n; i += kLanes) {
    const Vec push = kick * load_up_to(gradient + i, n - i), before = load_up_to(momentum + i, n - i),
              after = before + push, at = load_up_to(z + i, n - i);
    change += push * (before + after);
    store_up_to(z + i, cosine * at + sine * after, n - i);
    store_up_to(momentum + i, cosine * after - sine * at, n - i);
  }
  return sum(change) / 2;
}

void stretch(int n, const double* scale, const double* reach, const double* most, double* out_reach,
             double* out_most) {
  for (int i = 0; i < n; i += kLanes) {
    const Vec factor = max(load(scale + i), splat(0.2));
    store(out_most + i, load(most + i) / (factor * factor));
    store(out_reach + i, load(reach + i) * factor);
  }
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

const SurrogateKernels surrogate_kernels = {add_scaled,    bound_weights, move_slopes,  subtract,
                                            kick_and_turn, stretch,       weigh_columns};

}  // namespace gibbous::GIBBOUS_ISA
