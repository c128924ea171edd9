#include "gibbous/fields/field.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/checks.hpp"
#include "linalg/constrained_gaussian.hpp"

namespace gibbous {
namespace {

/// The sampler's own Gaussian, with no data. Without data an incomplete factor drops only zeros.
class SparseRoot final : public FieldRoot {
 public:
  explicit SparseRoot(const Field& field)
      : field_(field),
        structure_(field.structure()),
        pattern_(structure_.size(), 0, structure_.pattern, structure_.constraints, structure_.anchors,
                 Workers(),
                 structure_.screening.order.empty() ? ScreenedFields{}
                                                    : ScreenedFields{&structure_.screening, {0}}),
        gaussian_(pattern_),
        z_(Eigen::VectorXd::Zero(pattern_.size())) {
    for (const Entry entry : structure_.pattern) slots_.push_back(pattern_.slot(entry));
  }

  int n_noise() const override { return structure_.size() + static_cast<int>(structure_.anchors.size()); }

  void set_hyperparameters(std::span<const double> hyper) override {
    if (!entries_.empty() && std::ranges::equal(hyper, hyper_)) return;
    hyper_.assign(hyper.begin(), hyper.end());
    entries_.resize(slots_.size());
    const double log_determinant = field_.precision(hyper, entries_);
    Eigen::VectorXd& system = gaussian_.system().setZero();
    for (std::size_t k = 0; k < slots_.size(); ++k) system[slots_[k]] += entries_[k];
    // An anchor adds one to the diagonal, which must be neither lost in Q's entries nor swamp them.
    const auto& anchors = structure_.anchors;
    const double size = anchors.empty() ? 1 : system[pattern_.slot({anchors[0], anchors[0]})];
    system /= size;
    scale_ = 1 / std::sqrt(size);
    require(std::isfinite(log_determinant + gaussian_.factorize(Workers())), "the ", field_.kind(),
            " field's precision cannot be factorised at these hyperparameters");
  }

  void colour(std::span<const double> noise, std::span<double> values) override {
    const int size = structure_.size();
    std::ranges::copy(noise.first(size), z_.data());
    std::ranges::copy(noise.subspan(size), z_.data() + size + structure_.constraints.size());
    gaussian_.colour(z_, x_);
    for (int value = 0; value < size; ++value) values[value] = scale_ * x_[pattern_.position(value)];
  }

 private:
  const Field& field_;
  const FieldStructure& structure_;
  GaussianPattern pattern_;
  ConstrainedGaussian gaussian_;
  std::vector<std::int64_t> slots_;
  std::vector<double> hyper_, entries_;
  Eigen::VectorXd z_, x_;
  double scale_ = 1;
};

}  // namespace

Loading Loading::of(std::vector<int> level) {
  Loading loading;
  loading.columns.push_back({std::move(level), {}});
  return loading;
}

Loading Loading::times(const std::vector<double>& z) const {
  Loading result = *this;
  for (auto& [index, weight] : result.columns) {
    require(index.size() == z.size(), "a loading of ", index.size(), " rows cannot be multiplied by ",
            z.size(), " numbers");
    weight.resize(z.size(), 1);
    std::ranges::transform(weight, z, weight.begin(), std::multiplies());
  }
  return result;
}

Field::Field(std::string kind, int n_levels, int n_layers) : kind_(std::move(kind)) {
  require(n_levels > 0, "the ", kind_, " field needs at least one level");
  require(n_layers > 0 && n_levels < std::numeric_limits<int>::max() / 4 / n_layers, "the ", kind_,
          " field has too many levels");
  structure_.n_levels = n_levels;
  structure_.n_layers = n_layers;
}

std::unique_ptr<FieldRoot> Field::root() const { return std::make_unique<SparseRoot>(*this); }

double FixedField::precision(std::span<const double> /*hyper*/, std::span<double> entries) const {
  std::ranges::copy(entries_, entries.begin());
  return 0;
}

void FixedField::add_entry(int row, int column, double value) {
  structure_.pattern.push_back({row, column});
  entries_.push_back(value);
}

}  // namespace gibbous
