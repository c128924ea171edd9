#include "fields/gp/gp_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr double kFar = 50;  // beyond which correlations are 0, to keep out slow subnormal numbers

/// u K1(u), with K1 the modified Bessel function.
Vec bessel_correlation(Vec u) {
  // Up to 2, its series (Abramowitz and Stegun 9.6.11) in q = u^2 / 4.
  const Vec q = u * u * 0.25, log_q = log(q);
  Vec near = splat(1), power = q;
  double digammas = 1 - 2 * 0.5772156649015329;  // psi(k) + psi(k + 1)
  for (int k = 1; k <= 12; ++k) {
    near += power * (log_q - digammas);
    power *= q * (1. / (k * (k + 1)));
    digammas += 1. / k + 1. / (k + 1);
  }
  // Beyond, the polynomial in 4 / u - 1 that equals sqrt(u) exp(u) K1(u) at 19 Chebyshev nodes.
  constexpr double kCoefficients[] = {
      -7.666561654523799e-10,  1.6152625903487206e-09, 5.426332599630488e-10,   -1.3778366050437876e-09,
      -5.392968504518075e-09,  1.2489456486563495e-08, -1.9040905834500388e-08, 4.56847236531949e-08,
      -1.2233479501925392e-07, 3.2411231200656305e-07, -9.06647350599374e-07,   2.7297733320091013e-06,
      -8.961212161744622e-06,  3.2843899719400095e-05, -0.00013959021978582342, 0.0007357241529424063,
      -0.0055667298800339965,  0.10334973775389801,    1.3631518903713415};
  const Vec w = 4 / u - 1;
  Vec far{};
  for (const double coefficient : kCoefficients) far = far * w + coefficient;
  return u <= 2 ? near : u > kFar ? Vec{} : far * sqrt(u) * exp(-u);
}

GIBBOUS_INLINE Vec correlation_at(Covariance covariance, Vec t) {
  if (covariance == Covariance::matern1) return bessel_correlation(1.4142135623730951 * t);
  Vec u = t, factor = splat(1);
  if (covariance == Covariance::matern32) {
    u = 1.7320508075688772 * t;
    factor = 1 + u;
  } else if (covariance == Covariance::matern52) {
    u = 2.23606797749979 * t;
    factor = 1 + u * (1 + u * (1. / 3));
  }
  return u > kFar ? Vec{} : factor * exp(-u);
}

void correlations(Covariance covariance, double inverse_range, const double* distance, double* out,
                  std::size_t n) {
  for (std::size_t i = 0; i < n; i += kLanes) {
    store(out + i, correlation_at(covariance, load(distance + i) * inverse_range));
  }
}

/// One clique in each lane.
class Cliques {
 public:
  GIBBOUS_INLINE Cliques(int size, double* work)
      : size_(size), stride_(size + kRows - 1), a_(reinterpret_cast<Vec*>(work)), row_(a_ + size * stride_) {
    for (int j = 0; j < size; ++j) {
      for (int i = size; i < stride_; ++i) at(i, j) = Vec{};
    }
  }

  /// Conditions the last member on the others, and returns its variance. next_pair() gives the correlations.
  template <class NextPair>
  GIBBOUS_INLINE Vec condition(NextPair next_pair) {
    for (int j = 0; j < size_; ++j) {
      for (int i = j; i < size_; ++i) at(i, j) = next_pair();
      at(j, j) += kNugget;
    }
    factorise();
    const int last = size_ - 1;
    for (int j = 0; j < last; ++j) row_[j] = at(last, j) * at(j, j);
    for (int j = last - 1; j > 0; --j) {
      const Vec weight = row_[j];
      for (int k = 0; k < j; ++k) row_[k] -= weight * at(k, j);
    }
    return 1 / at(last, last);
  }

  /// The weight of each neighbour, with room for one more value.
  GIBBOUS_INLINE Vec* weights() const { return row_; }

 private:
  static constexpr int kRows = 4;  // updated at once, running over into rows of zeros

  GIBBOUS_INLINE Vec& at(int i, int j) const { return a_[j * stride_ + i]; }

  /// L D L', leaving L D below the diagonal, 1 / D on it and L' above it.
  GIBBOUS_INLINE void factorise() {
    for (int j = 0; j < size_; ++j) {
      for (int k = 0; k < j; ++k) at(k, j) = at(j, k) * at(k, k);
      for (int i = j; i < size_; i += kRows) {
        Vec total[kRows];
        for (int r = 0; r < kRows; ++r) total[r] = at(i + r, j);
        for (int k = 0; k < j; ++k) {
          for (int r = 0; r < kRows; ++r) total[r] -= at(i + r, k) * at(k, j);
        }
        for (int r = 0; r < kRows; ++r) at(i + r, j) = total[r];
      }
      at(j, j) = 1 / at(j, j);
    }
  }

  int size_, stride_;
  Vec *a_, *row_;
};

double add_conditionals(const int* slots, int n_cliques, int size, const double* correlation, double* entries,
                        double* work) {
  const std::size_t group_size = static_cast<std::size_t>(size) * (size + 1) / 2 * kMaxLanes;
  Cliques cliques(size, work);
  Vec log_variances{};
  for (int first = 0; first < n_cliques; first += kLanes) {
    const int* const start = slots + first / kMaxLanes * group_size + first % kMaxLanes;
    const int* slot = start;
    // A large field is beyond the cache, so each stage fetches part of what a later one needs.
    const std::size_t ahead = first / kMaxLanes < (n_cliques - 1) / kMaxLanes ? group_size : 0;
    const Vec variance = cliques.condition([&] {
      prefetch(slot, ahead);
      prefetch(entries, slot[0]), prefetch(entries, slot[kLanes - 1]);
      slot += kMaxLanes;
      return gather(correlation, slot - kMaxLanes);
    });
    const Mask real = lane_numbers() < static_cast<double>(n_cliques - first);
    log_variances += real ? (variance > 0 ? log(variance) : splat(__builtin_nan(""))) : Vec{};

    Vec* const weights = cliques.weights();
    weights[size - 1] = splat(-1);
    const Vec precision = real ? 1 / variance : Vec{};
    slot = start;
    for (int j = 0; j < size; ++j) {
      const Vec scaled = weights[j] * precision;
      for (int i = j; i < size; ++i, slot += kMaxLanes) {
        const Vec product = scaled * weights[i];
        prefetch(correlation, slot[ahead]), prefetch(correlation, slot[ahead + kLanes - 1]);
        for (int lane = 0; lane < kLanes; ++lane) entries[slot[lane]] += product[lane];
      }
    }
  }
  return sum(log_variances);
}

constexpr int kBand = kMaxLanes;  // rows that are worked on together

/// out[q][...] += sign * sum_k left[k][q] * right[k][...], over rows k in [from, to), for one vector of each
/// row q of a band.
GIBBOUS_INLINE void add_rows(double sign, const double* left, const double* right, int stride, int from,
                             int to, double* out) {
  Vec total[kBand] = {};
  for (int k = from; k < to; ++k) {
    for (int q = 0; q < kBand; ++q) total[q] += left[k * stride + q] * load(right + k * stride);
  }
  for (int q = 0; q < kBand; ++q) store(out + q * stride, load(out + q * stride) + sign * total[q]);
}

/// With C = R'R and W = R^-T, the inverse is W'W. All three are built band by band. A row holds W's up to the
/// end of its band, and then R's from the start of its band.
double add_inverse(const int* slots, int size, const double* correlation, double* entries, double* work) {
  const int width = (size + kBand - 1) / kBand * kBand, stride = width + kBand;
  double *w = work, *r = w + kBand, *product = w + width * stride, *variances = product + kBand * stride;
  const int* slot = slots;
  for (int first = 0; first < size; first += kBand) {
    const int end = first + kBand < size ? first + kBand : size;
    __builtin_memset(w + first * stride, 0, sizeof(double) * kBand * stride);
    for (int i = first; i < end; ++i) {
      for (int j = i; j < size; ++j) r[i * stride + j] = correlation[*slot++];
      r[i * stride + i] += kNugget;
      w[i * stride + i] = 1;
    }
    for (int j = 0; j < stride; j += kLanes)
      add_rows(-1, r + first, w + j, stride, j < first + kBand ? j / kBand * kBand : 0, first,
               w + first * stride + j);
    for (int i = first; i < end; ++i) {
      double variance = r[i * stride + i];
      for (int k = first; k < i; ++k) variance -= r[k * stride + i] * r[k * stride + i];
      if (!((variances[i] = variance) > 0)) return __builtin_nan("");
      const double inverse = 1 / __builtin_sqrt(variance);
      for (int j = 0; j < stride; j += kLanes) {
        Vec total = load(w + i * stride + j);
        for (int k = first; k < i; ++k) total -= r[k * stride + i] * load(w + k * stride + j);
        store(w + i * stride + j, total * inverse);
      }
    }
  }
  slot = slots;
  for (int first = 0; first < size; first += kBand) {
    for (int j = first; j < width; j += kLanes) {
      for (int q = 0; q < kBand; ++q) store(product + q * stride + j, Vec{});
      add_rows(1, w + first, w + j, stride, j, size, product + j);
    }
    for (int i = first; i < first + kBand; ++i) {
      for (int j = i; j < size; ++j) entries[*slot++] += product[(i - first) * stride + j];
    }
  }
  for (int i = size; i < width; ++i) variances[i] = 1;
  Vec log_variances{};
  for (int j = 0; j < width; j += kLanes) log_variances += log(load(variances + j));
  return sum(log_variances);
}

void kriging_weights(Covariance covariance, const double* inverse_ranges, const double* distance, int size,
                     double* weights, double* work) {
  Cliques cliques(size, work);
  for (int node = 0; node < kNodes; node += kLanes) {
    const Vec inverse_range = load(inverse_ranges + node);
    const double* next = distance;
    const Vec variance =
        cliques.condition([&] { return correlation_at(covariance, *next++ * inverse_range); });
    cliques.weights()[size - 1] = sqrt(max(variance, Vec{}));
    for (int j = 0; j < size; ++j) store(weights + j * kNodes + node, cliques.weights()[j]);
  }
}

void krige(const DrawPanel& panel, const double* weights, const double* const* neighbours, int size,
           double* normals) {
  for (int i = panel.begin; i < panel.end; i += kLanes) {
    Vec at_node[kNodes];
    const Vec noise = load(normals + i) * load(panel.sigma + i);
    for (int node = 0; node < kNodes; ++node) at_node[node] = weights[(size - 1) * kNodes + node] * noise;
    for (int j = 0; j < size - 1; ++j) {
      const Vec value = load(neighbours[j] + i);
      for (int node = 0; node < kNodes; ++node) at_node[node] += weights[j * kNodes + node] * value;
    }
    const double* basis = panel.basis + static_cast<std::size_t>(i - i % kMaxLanes) * kNodes + i % kMaxLanes;
    Vec total{};
    for (int node = 0; node < kNodes; ++node) total += at_node[node] * load(basis + node * kMaxLanes);
    store(normals + i, total);
  }
}

}  // namespace

const GpKernels gp_kernels = {correlations, add_inverse, add_conditionals, kriging_weights, krige};

}  // namespace gibbous::GIBBOUS_ISA
