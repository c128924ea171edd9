#include "partition/modules/gaussian/gram_kernels.hpp"

#include "core/simd/math.hpp"

namespace gibbous::GIBBOUS_ISA {
namespace {

constexpr int kStep = kMaxLanes;  // from one entry of a block to the next
constexpr int kFactor = GramShape::n_fields * kStep;
constexpr double kLeastRatio = 1e-14;  // anything smaller is rounding error

GIBBOUS_INLINE std::int64_t lane_start(const GramShape& shape, int k) {
  return static_cast<std::int64_t>(k / kStep) * shape.block_size + k % kStep;
}

void factor(const GramShape& shape, const double* prior, int count, double* blocks) {
  Vec scaled[kWidestGram];  // the current row of L D
  for (int k = 0; k < count; k += kLanes) {
    double* fields = blocks + lane_start(shape, k);
    double *row = fields + kFactor, *gram = row + shape.n_packed * kStep;
    const double* prior_row = prior;
    Vec product = splat(1), logs{};
    for (int i = 0; i < shape.width; ++i) {
      const Vec diagonal = load(gram + i * kStep) + prior_row[i];
      Vec pivot = diagonal;
      const double* above = fields + kFactor;
      for (int j = 0; j < i; above += ++j * kStep) {
        Vec value = load(gram + j * kStep) + prior_row[j];
        for (int l = 0; l < j; ++l) value -= scaled[l] * load(above + l * kStep);
        scaled[j] = value;
        const Vec entry = value * load(above + j * kStep);
        store(row + j * kStep, entry);
        pivot -= entry * value;
      }
      pivot = max(pivot, kLeastRatio * diagonal);
      store(row + i * kStep, 1 / pivot);
      product *= pivot;
      const bool ends_part = i + 1 == shape.n_given || i + 1 == shape.width;
      if (ends_part || i % 8 == 7) logs += log(product), product = splat(1);
      if (ends_part) {
        store(fields + (i + 1 == shape.width ? GramShape::log_rest : GramShape::log_given) * kStep, logs);
        logs = Vec{};
      }
      row += (i + 1) * kStep, gram += (i + 1) * kStep, prior_row += i + 1;
    }
  }
}

void add_gains(const GramShape& shape, const double* blocks, int count, const double* row, double weight,
               int own, double constant, double power, double* scores) {
  Vec solved[kWidestGram], cluster = lane_numbers();
  for (int k = 0; k < count; k += kLanes, cluster += kLanes) {
    const double *fields = blocks + lane_start(shape, k), *entries = fields + kFactor;
    Vec form{}, given_form{};
    for (int i = 0; i < shape.width; entries += ++i * kStep) {
      Vec value = splat(row[i]);
      for (int j = 0; j < i; ++j) value -= solved[j] * load(entries + j * kStep);
      solved[i] = value;
      form += value * value * load(entries + i * kStep);
      if (i < shape.n_given) given_form = form;
    }
    const Mask is_own = cluster == splat(own);
    const Vec sign = is_own ? splat(-1) : splat(1), least = splat(kLeastRatio);
    const Vec given = log(max(1 + sign * weight * given_form, least));
    const Vec rest = log(max(1 + sign * weight * form, least)) - given;
    const Vec exponent = load(fields + GramShape::shape * kStep) + sign * (0.5 * shape.power);
    const Vec step =
        is_own ? load(fields + GramShape::step_down * kStep) : load(fields + GramShape::step_up * kStep);
    const Vec gain = constant + step - 0.5 * shape.power * load(fields + GramShape::log_rest * kStep) -
                     sign * (0.5 * (shape.width - shape.n_given) * given + exponent * rest);
    store(scores + k, load(scores + k) + (cluster < splat(count) ? power * gain : Vec{}));
  }
}

// Gill, Golub, Murray and Saunders (1974), method C1, taken row by row.
double update(const GramShape& shape, double* block, int lane, const double* row, double weight) {
  Vec solved[kWidestGram], carried[kWidestGram];
  const Vec weights = lane_numbers() == splat(lane % kLanes) ? splat(weight) : Vec{};
  double *fields = block + lane / kLanes * kLanes, *entries = fields + kFactor;
  Vec ratio = splat(1), given_ratio = ratio;
  for (int i = 0; i < shape.width; entries += ++i * kStep) {
    double* gram = entries + shape.n_packed * kStep;
    Vec value = splat(row[i]);
    const Vec weighted = weights * value;
    for (int j = 0; j < i; ++j) {
      const Vec entry = load(entries + j * kStep);
      value -= solved[j] * entry;
      store(entries + j * kStep, entry + carried[j] * value);
      store(gram + j * kStep, load(gram + j * kStep) + weighted * row[j]);
    }
    store(gram + i * kStep, load(gram + i * kStep) + weighted * row[i]);
    const Vec before = ratio, inverse_pivot = load(entries + i * kStep);
    ratio = max(ratio + weights * value * value * inverse_pivot, splat(kLeastRatio));
    const Vec shrunk = inverse_pivot / ratio;
    solved[i] = value;
    carried[i] = weights * value * shrunk;
    store(entries + i * kStep, shrunk * before);
    if (i < shape.n_given) given_ratio = ratio;
  }
  const Vec given = log(given_ratio);
  double *log_given = fields + GramShape::log_given * kStep, *log_rest = fields + GramShape::log_rest * kStep;
  store(log_given, load(log_given) + given);
  store(log_rest, load(log_rest) + (log(ratio) - given));
  return ratio[lane % kLanes];
}

void add_outer_products(const GramShape& shape, const double* rows, int n, const int* labels,
                        const double* weights, double* matrices) {
  const int width = shape.width, stride = shape.stride;
  for (int item = 0; item < n; ++item, rows += stride) {
    if (labels[item] < 0) continue;
    double* matrix = matrices + static_cast<std::int64_t>(labels[item]) * width * stride;
    for (int j = 0; j < width; j += kLanes) {
      const Vec weighted = weights[item] * load(rows + j);
      for (int i = j; i < width; ++i) {
        store(matrix + i * stride + j, load(matrix + i * stride + j) + rows[i] * weighted);
      }
    }
  }
}

void add_cross_products(const GramShape& shape, const double* rows, int n, const int* labels,
                        const double* weights, int column, const double* values, double* products) {
  const std::int64_t stride = shape.stride;
  for (int item = 0; item < n; ++item, rows += stride) {
    double* sums = products + labels[item] * stride;
    const double weighted = weights[item] * values[item];
    Vec index = lane_numbers();
    for (int j = 0; j < shape.width; j += kLanes, index += kLanes) {
      store(sums + j,
            load(sums + j) + weighted * (index == splat(column) ? splat(values[item]) : load(rows + j)));
    }
  }
}

void squared_norms(const GramShape& shape, const double* rows, int n, const int* labels,
                   const double* matrices, double* out) {
  const int n_out = shape.width - shape.n_given, stride = (n_out + kStep - 1) / kStep * kStep;
  for (int item = 0; item < n; ++item, rows += shape.stride) {
    const double* matrix = matrices + static_cast<std::int64_t>(labels[item]) * shape.width * stride;
    Vec squares{};
    for (int j = 0; j < n_out; j += kLanes) {
      Vec image{};
      for (int i = 0; i < shape.width; ++i) image += rows[i] * load(matrix + i * stride + j);
      squares += image * image;
    }
    out[item] = sum(squares);
  }
}

void bend(const BendCurve& curve, double log_slope_at_origin, const double* x, int n, double* z,
          double* log_slopes) {
  const BendCurve own = curve;  // which the stores cannot change
  for (int i = 0; i < n; i += kLanes) {
    const Vec value = load(x + i), inside = min(max(value, splat(own.from)), splat(own.to));
    const Vec rise = own.rate * (inside - own.origin), base = 1 + rise, logarithm = log(base);
    const Vec beyond = (own.rate * (value - inside) + (rise - (base - 1))) / base;  // and what `base` lost
    store(z + i, own.shift + own.scale * (logarithm + beyond));
    store(log_slopes + i, value == value ? log_slope_at_origin - logarithm : Vec{});
  }
}

}  // namespace

const GramKernels gram_kernels = {factor,        add_gains, update, add_outer_products, add_cross_products,
                                  squared_norms, bend};

}  // namespace gibbous::GIBBOUS_ISA
