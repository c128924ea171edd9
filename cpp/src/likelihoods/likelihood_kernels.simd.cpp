#include "likelihoods/likelihood_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kBatch = 256;

/// The formulas of a family, in terms of one exponential. Loops take that in a pass of its own: a short chain
/// of dependent instructions lets the processor overlap more cells.
struct Logistic {
  explicit Logistic(const CellCounts& cells)
      : y_in_shape(cells.y_in_shape), size(cells.size), log_size(cells.log_size) {}

  GIBBOUS_INLINE Vec exponential(Vec eta) const { return exp(-abs(eta - log_size)); }
  GIBBOUS_INLINE Vec shape(Vec y, Vec trials) const { return y_in_shape * y + size * trials; }
  GIBBOUS_INLINE Vec value(Vec y, Vec trials, Vec eta, Vec odds) const {
    return y * (eta - log_size) - shape(y, trials) * (max(Vec{}, eta - log_size) + log1p(odds));
  }
  GIBBOUS_INLINE Vec slope(Vec y, Vec trials, Vec eta, Vec odds) const {
    return y - shape(y, trials) * (eta > log_size ? splat(1) : odds) * (1 / (1 + odds));
  }
  GIBBOUS_INLINE Vec information(Vec y, Vec trials, Vec odds) const {
    return shape(y, trials) * odds * (1 / (1 + odds)) * (1 / (1 + odds));
  }

  double y_in_shape, size, log_size;
};

struct Poisson {
  GIBBOUS_INLINE Vec exponential(Vec eta) const { return exp(eta); }
  GIBBOUS_INLINE Vec value(Vec y, Vec trials, Vec eta, Vec rate) const {
    return y * eta - information(y, trials, rate);
  }
  GIBBOUS_INLINE Vec slope(Vec y, Vec trials, Vec, Vec rate) const {
    return y - information(y, trials, rate);
  }
  GIBBOUS_INLINE Vec information(Vec, Vec trials, Vec rate) const {
    return trials > 0 ? trials * rate : Vec{};
  }
};

/// Calls visit(family, i, y, trials, eta, exponential) on each vector of cells, at eta = predictor(i).
template <class Predictor, class Visit>
GIBBOUS_INLINE void for_each_vector(const CellCounts& cells, Predictor predictor, Visit visit) {
  const auto run = [&](const auto family) __attribute__((always_inline)) {
    const double *y = cells.y, *trials = cells.trials;
    Vec exponentials[kBatch / kLanes];
    for (int begin = 0, n = cells.n; begin < n; begin += kBatch) {
      const int end = begin + kBatch < n ? begin + kBatch : n;
      for (int i = begin, k = 0; i < end; i += kLanes, ++k) {
        prefetch(y + i, kBatch), prefetch(trials + i, kBatch);
        exponentials[k] = family.exponential(predictor(i));
      }
      for (int i = begin, k = 0; i < end; i += kLanes, ++k)
        visit(family, i, load(y + i), load(trials + i), predictor(i), exponentials[k]);
    }
  };
  cells.poisson ? run(Poisson()) : run(Logistic(cells));
}

double log_likelihood(const CellCounts& cells, const double* eta) {
  Vec total{};
  for_each_vector(
      cells, [=](int i) { return load(eta + i); },
      [&](const auto& family, int, Vec y, Vec trials, Vec at, Vec e) {
        total += family.value(y, trials, at, e);
      });
  return sum(total);
}

template <bool WithValue>
double residual(const CellCounts& cells, const double* eta, const double* weight, const double* linear,
                double* gradient) {
  Vec total{};
  for_each_vector(
      cells, [=](int i) { return load(eta + i); },
      [&](const auto& family, int i, Vec y, Vec trials, Vec at, Vec e) {
        prefetch(weight + i, kBatch), prefetch(linear + i, kBatch);
        const Vec pull = load(weight + i) * at, b = load(linear + i);
        if constexpr (WithValue) total += family.value(y, trials, at, e) - (b - 0.5 * pull) * at;
        store(gradient + i, family.slope(y, trials, at, e) - (b - pull));
      });
  return sum(total);
}

void fit_gaussian(const CellCounts& cells, PredictorRange range, double* weight, double* linear) {
  for (int side = -1; side <= 1; ++side) {
    const double share = side == 0 ? 2. / 3 : 1. / 6, direction = side;
    for_each_vector(
        cells, [=](int i) { return load(range.mean + i) + direction * load(range.reach + i); },
        [=](const auto& family, int i, Vec y, Vec trials, Vec at, Vec e) {
          Vec w = share * family.information(y, trials, e), b = share * family.slope(y, trials, at, e);
          if (side > -1) {
            w += load(weight + i);
            b += load(linear + i);
          }
          if (side == 1) {
            w = min(w, load(range.most_weight + i));
            b += w * load(range.mean + i);
          }
          store(weight + i, w);
          store(linear + i, b);
        });
  }
}

double shift_gaussian(int n, const double* origin, const double* weight, const double* linear,
                      double* shifted) {
  Vec total{};
  for (int i = 0; i < n; i += kLanes) {
    const Vec at = load(origin + i), pull = load(weight + i) * at, b = load(linear + i);
    total += (b - 0.5 * pull) * at;
    store(shifted + i, b - pull);
  }
  return sum(total);
}

void log_likelihood_at(const CellCounts& cells, const double* eta, const double* shifts, int n_shifts,
                       double* out) {
  for (int k = 0; k < n_shifts; k += kLanes) {
    Vec total{};
    for (int i = 0; i < cells.n; ++i) {
      const Vec at = eta[i] + load(shifts + k);
      const auto value = [&](const auto family) {
        return family.value(splat(cells.y[i]), splat(cells.trials[i]), at, family.exponential(at));
      };
      total += cells.poisson ? value(Poisson()) : value(Logistic(cells));
    }
    store(out + k, total);
  }
}

}  // namespace

const LikelihoodKernels likelihood_kernels = {log_likelihood, residual<true>, residual<false>,
                                              fit_gaussian,   shift_gaussian, log_likelihood_at};

}  // namespace gibbous::GIBBOUS_ISA
