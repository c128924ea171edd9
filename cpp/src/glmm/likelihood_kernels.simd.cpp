#include "glmm/likelihood_kernels.hpp"

#include "simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

struct Derivatives {
  Vec value, slope, information;  // l, l' and -l''; the compiler drops those that a caller ignores
};

GIBBOUS_INLINE Derivatives differentiate(const CellCounts& cells, Vec y, Vec trials, Vec eta) {
  if (cells.poisson) {
    const Vec mean = trials > 0 ? trials * exp(eta) : Vec{};
    return {y * eta - mean, y - mean, mean};
  }
  const Vec shape = cells.y_in_shape * y + cells.size * trials, psi = eta - cells.log_size;
  const Vec odds = exp(-abs(psi)), larger = 1 / (1 + odds), smaller = odds * larger;
  return {y * psi - shape * (max(Vec{}, psi) + log1p(odds)), y - shape * (psi > 0 ? larger : smaller),
          shape * larger * smaller};
}

GIBBOUS_INLINE Derivatives differentiate(const CellCounts& cells, int i, Vec eta) {
  return differentiate(cells, load(cells.y + i), load(cells.trials + i), eta);
}

double log_likelihood(const CellCounts& cells, const double* eta) {
  Vec total{};
  for (int i = 0; i < cells.n; i += kLanes) total += differentiate(cells, i, load(eta + i)).value;
  return sum(total);
}

double residual(const CellCounts& cells, const double* eta, const double* weight, const double* linear,
                double* gradient) {
  Vec total{};
  for (int i = 0; i < cells.n; i += kLanes) {
    const Vec e = load(eta + i), pull = load(weight + i) * e, b = load(linear + i);
    const Derivatives l = differentiate(cells, i, e);
    total += l.value - (b - 0.5 * pull) * e;
    store(gradient + i, l.slope - (b - pull));
  }
  return sum(total);
}

void fit_gaussian(const CellCounts& cells, const double* mean, const double* sd, double* weight,
                  double* linear) {
  for (int i = 0; i < cells.n; i += kLanes) {  // the three-point Gauss-Hermite rule
    const Vec centre = load(mean + i), reach = 1.7320508075688772 * load(sd + i);
    const Derivatives low = differentiate(cells, i, centre - reach), middle = differentiate(cells, i, centre),
                      high = differentiate(cells, i, centre + reach);
    const Vec w = (low.information + 4 * middle.information + high.information) * (1. / 6);
    store(weight + i, w);
    store(linear + i, w * centre + (low.slope + 4 * middle.slope + high.slope) * (1. / 6));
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
      total +=
          differentiate(cells, splat(cells.y[i]), splat(cells.trials[i]), eta[i] + load(shifts + k)).value;
    }
    store(out + k, total);
  }
}

}  // namespace

const LikelihoodKernels likelihood_kernels = {log_likelihood, residual, fit_gaussian, shift_gaussian,
                                              log_likelihood_at};

}  // namespace gibbous::GIBBOUS_ISA
