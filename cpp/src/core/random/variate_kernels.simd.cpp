// Polya-Gamma variates: a block of arguments is sorted among three samplers, which each fill whole vectors.
// docs/polya-gamma.md gives the mathematics. Throughout, z is not negative.
#include "core/random/variate_kernels.hpp"

#include "core/random/polya_gamma_envelopes.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

/// The inverse Gaussian with mean b / (2s) and shape b^2 / 4 (Michael, Schucany and Haas 1976), free of
/// cancellation. `y` is a squared normal and `u` a uniform.
GIBBOUS_INLINE Vec inverse_gaussian(Vec b, Vec s, Vec y, Vec u) {
  const Vec a = b * s, d = a + y + sqrt(y * (y + 2 * a));
  const Mask smaller = u * (d + a) <= d;
  return (smaller ? b * b : d) / (2 * (smaller ? d : s * s));
}

/// PG(1, z), exactly, by rejection from an inverse Gaussian.
void draw_unit_shape(LaneState& state, const double* tilts, double* result, int count) {
  const auto attempt = [&state](const double* z, double* out, int n, int* rejected) {
    Block<double> level, spare;  // short loops let the processor overlap many vectors' long latencies
    draw_normals<true>(state, out, n);
    LaneRng rng(state);
    for (int i = 0; i < n; i += kLanes) {
      const Vec tilt = load(z + i);
      store(spare + i, tilt < kDampedTilt ? sqrt(tilt * tilt + 2) : tilt);
      store(level + i, rng.uniform());
    }
    for (int i = 0; i < n; i += kLanes) {
      store(out + i, inverse_gaussian(splat(1), load(spare + i), load(out + i), load(level + i)));
    }
    for (int i = 0; i < n; i += kLanes) {
      store(spare + i, -max(1 / load(out + i), splat(0.5)));
      store(level + i, rng.uniform());
    }
    for (int i = 0; i < n; i += kLanes) store(spare + i, exp(load(spare + i)));
    for (int i = 0; i < n; i += kLanes) {
      const Vec u = load(level + i);
      store(level + i, load(z + i) < kDampedTilt ? kDampedBound * u * exp(-load(out + i)) : u);
    }
    int n_rejected = 0;
    for (int i = 0; i < n; i += kLanes) {
      const Vec x = load(out + i), height = load(level + i);
      const Bracket ratio = bracket_unit_ratio(x, load(spare + i));
      Mask reject = height > ratio.upper;
      if (true_lanes(reject) != true_lanes(height > ratio.lower)) [[unlikely]] {
        reject = height > unit_ratio(x);
      }
      n_rejected = append_true(rejected, n_rejected, reject, i);
    }
    return trim(rejected, n_rejected, n);
  };
  draw_by_rejection(attempt, tilts, result, count);
}

/// Proposes one jump of the remainder to each of the `n` listed owners, and adds those that it accepts.
void add_jumps(LaneState& state, int* owner, int n, const double* z, double* out) {
  if (n == 0) return;
  Block<double> jump;
  pad(owner, n);
  LaneRng rng(state);
  for (int k = 0; k < n; k += kLanes) {
    const Vec tilt = gather(z, owner + k);
    store(jump + k, -log(rng.uniform()) / (kRemainderRate + 0.5 * tilt * tilt));
  }
  for (int k = 0; k < n; k += kLanes) {
    const Vec x = load(jump + k);
    store(jump + k, rng.uniform() < remainder_ratio(x) ? x : Vec{});
  }
  for (int k = 0; k < n; ++k) out[owner[k]] += jump[k];
}

/// Adds the compound Poisson remainder, by thinning.
void add_remainder(LaneState& state, const double* b, const double* z, double* out, int n) {
  Block<double> mean, count;
  Block<int> jumping, owner;
  for (int i = 0; i < n; i += kLanes) {
    const Vec tilt = load(z + i);
    store(mean + i, kRemainderBound * load(b + i) / (kRemainderRate + 0.5 * tilt * tilt));
  }
  draw_poissons<4>(state, mean, count, n);
  int n_jumping = 0, n_jumps = 0;
  for (int i = 0; i < n; i += kLanes) n_jumping = append_true(jumping, n_jumping, load(count + i) > 0, i);
  n_jumping = trim(jumping, n_jumping, n);
  for (int k = 0; k < n_jumping; ++k) {
    const int i = jumping[k], jumps = static_cast<int>(count[i]);
    if (n_jumps + jumps > kBlock) {
      add_jumps(state, owner, n_jumps, z, out);
      n_jumps = 0;
    }
    for (int j = 0; j < 4; ++j) owner[n_jumps + j] = i;  // a fixed length spares a mispredicted branch
    for (int j = 4; j < jumps; ++j) owner[n_jumps + j] = i;
    n_jumps += jumps;
  }
  add_jumps(state, owner, n_jumps, z, out);
}

/// PG(b, z) for b < 10, exactly: one draw for each piece of the Levy density.
void draw_small_shape(LaneState& state, const double* b, const double* z, double* out, int n) {
  Block<double> scale, shape, drawn;
  for (int i = 0; i < n; i += kLanes) {
    const Vec tilt = load(z + i), inverse_rate = 1 / (kHalfGammaRate + 0.5 * tilt * tilt);
    store(scale + i, inverse_rate);
    store(drawn + i, kLevyConstant * kGaussianRate * load(b + i) * sqrt(kPi * inverse_rate));
  }
  draw_poissons<8>(state, drawn, shape, n);
  for (int i = 0; i < n; i += kLanes) store(shape + i, 0.5 * load(shape + i));
  draw_gammas(state, shape, drawn, n);
  draw_normals<true>(state, out, n);
  {
    LaneRng rng(state);
    for (int i = 0; i < n; i += kLanes) {
      const Vec tilt = load(z + i), s = sqrt(tilt * tilt + 2 * kGaussianRate);
      const Vec first = inverse_gaussian(load(b + i), s, load(out + i), rng.uniform());
      store(out + i, first + load(drawn + i) * load(scale + i));
    }
  }
  add_remainder(state, b, z, out, n);
}

/// PG(b, z) for b >= 10, as a sum of four gammas that has its first nine cumulants at the bin's centre.
void draw_large_shape(LaneState& state, const GammaSumTable& table, const double* b, const double* z,
                      double* out, int n) {
  constexpr int kTerms = GammaSumTable::kTerms, kCells = kBlock / kTerms;
  Block<double> shape, weight, drawn;
  for (int first = 0; first < n; first += kCells) {
    const int last = first + kCells < n ? first + kCells : n;
    int slot = 0;
    for (int i = first; i < last; i += kLanes) {
      // Past the table, PG(b, z) = PG(b t, z / t) / t^2.
      const Vec t = max(load(z + i) * (1 / GammaSumTable::kLargestTilt), splat(1)), shrink = 1 / t;
      const Vec size = load(b + i) * t, tilt = load(z + i) * shrink, h = 0.5 * tilt * tilt;
      const Bits bins = ((Bits)(1 + h * (2 / (kPi * kPi))) >> 50) - (1023 << 2);
      int bin[kLanes];
      for (int lane = 0; lane < kLanes; ++lane) bin[lane] = static_cast<int>(bins[lane]);
      store(out + i, size * gather(table.shift, bin) * shrink * shrink);
      for (int term = 0; term < kTerms; ++term, slot += kLanes) {
        store(shape + slot, size * gather(table.shape[term], bin));
        store(weight + slot, shrink * shrink / (gather(table.rate[term], bin) + h));
      }
    }
    draw_gammas(state, shape, drawn, slot);
    slot = 0;
    for (int i = first; i < last; i += kLanes) {
      Vec total = load(out + i);
      for (int term = 0; term < kTerms; ++term, slot += kLanes) {
        total += load(drawn + slot) * load(weight + slot);
      }
      store(out + i, total);
    }
  }
}

/// Draws for the cells of one block, whose arrays are padded with b = z = 0.
void draw_mixed_shapes(LaneState& state, const GammaSumTable& table, const double* b, const double* z,
                       double* out, int n) {
  Block<int> units, small, large;
  int n_units = 0, n_small = 0, n_large = 0;
  for (int i = 0; i < n; i += kLanes) {
    const Vec shape = load(b + i);
    const Mask is_large = shape >= GammaSumTable::kLeastShape;
    n_units = append_true(units, n_units, shape == 1, i);
    n_small = append_true(small, n_small, (shape > 0) & (shape != 1) & ~is_large, i);
    n_large = append_true(large, n_large, is_large, i);
    store(out + i, Vec{});
  }

  Block<double> shape, tilt, drawn;
  const auto draw_listed = [&](int* cells, int size, auto draw) {
    if (size <= 0) return;
    pad(cells, size);
    gather_all(b, cells, size, shape);
    gather_all(z, cells, size, tilt);
    draw();
    for (int k = 0; k < size; ++k) out[cells[k]] = drawn[k];
  };
  draw_listed(units, n_units, [&] { draw_unit_shape(state, tilt, drawn, n_units); });
  draw_listed(small, n_small, [&] { draw_small_shape(state, shape, tilt, drawn, n_small); });
  draw_listed(large, n_large, [&] { draw_large_shape(state, table, shape, tilt, drawn, n_large); });
}

GIBBOUS_INLINE Mask is_ordinary(Vec b, Vec z) {
  return (b >= 0) & (b <= kLargestOrdinary) & (abs(z) <= kLargestOrdinary);
}

/// The vector at position `i` of an array of `n`, with zeros past the end.
GIBBOUS_INLINE Vec load_within(const double* from, int i, int n) {
  if (i + kLanes <= n) [[likely]] {
    return load(from + i);
  }
  double rest[kLanes] = {};
  for (int lane = 0; i + lane < n; ++lane) rest[lane] = from[i + lane];
  return load(rest);
}

bool draw_block(LaneState& state, const GammaSumTable& table, const double* b, const double* z, double* out,
                int n) {
  if (n <= 0) return true;
  Block<double> shape, tilt, drawn;
  Mask unusual{}, not_binary{};
  for (int i = 0; i < n; i += kLanes) {
    const Vec b_i = load_within(b, i, n), z_i = load_within(z, i, n);
    const Mask ordinary = is_ordinary(b_i, z_i);
    store(shape + i, ordinary ? b_i : Vec{});
    store(tilt + i, ordinary ? abs(z_i) : Vec{});
    unusual |= ~ordinary;
    not_binary |= (b_i != 0) & (b_i != 1);
  }
  if (true_lanes(not_binary) != 0) {
    draw_mixed_shapes(state, table, shape, tilt, drawn, n);
  } else {
    draw_unit_shape(state, tilt, drawn, n);
    for (int i = 0; i < n; i += kLanes) store(drawn + i, load(drawn + i) * load(shape + i));
  }
  const bool all_ordinary = true_lanes(unusual) == 0;
  for (int i = 0; i < n && !all_ordinary; i += kLanes) {
    const Mask ordinary = is_ordinary(load_within(b, i, n), load_within(z, i, n));
    store(drawn + i, ordinary ? load(drawn + i) : splat(__builtin_nan("")));
  }
  __builtin_memcpy(out, drawn, sizeof(double) * n);
  return all_ordinary;
}

int block_size(std::size_t left) { return left < kBlock ? static_cast<int>(left) : kBlock; }

bool polya_gamma(LaneState& state, const GammaSumTable& table, const double* b, const double* z, double* out,
                 std::size_t n) {
  bool all_ordinary = true;
  for (std::size_t i = 0; i < n; i += kBlock) {
    all_ordinary &= draw_block(state, table, b + i, z + i, out + i, block_size(n - i));
  }
  return all_ordinary;
}

void normal(LaneState& state, double* out, std::size_t n) {
  std::size_t i = 0;
  for (; i + kBlock <= n; i += kBlock) draw_normals<false>(state, out + i, kBlock);
  if (i == n) return;
  Block<double> rest;
  draw_normals<false>(state, rest, block_size(n - i));
  __builtin_memcpy(out + i, rest, sizeof(double) * (n - i));
}

}  // namespace

const VariateKernels variate_kernels = {normal, polya_gamma};

}  // namespace gibbous::GIBBOUS_ISA
