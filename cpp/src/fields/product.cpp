#include <algorithm>
#include <cmath>
#include <utility>

#include "core/checks.hpp"
#include "gibbous/fields/products.hpp"
#include "linalg/elimination.hpp"

namespace gibbous {
namespace {

constexpr double kMostEntries = 1e8, kMostFactorEntries = 1e9;

struct Fill {
  double entries = 0, widest = 0, work = 0;  // of a field's factor, of its fullest column, and multiply-adds
};

Fill fill_of(const FieldStructure& field, bool screened) {
  std::vector counts(field.size(), static_cast<int>(field.screening.near.size() / field.size()) + 1);
  if (!screened || field.screening.order.empty())
    counts = plan_elimination({field.size()}, field.pattern, {}, Workers()).count;
  Fill fill;
  for (const double count : counts)
    fill = {fill.entries + count, std::max(fill.widest, count), fill.work + count * count / 2};
  return fill;
}

/// Kronecker::saving, or 0 if it cannot be separated. In a whole factor, each entry of one field's own factor
/// is about a dense block of the other's size.
double saving_of(const FieldStructure& a, const FieldStructure& b) {
  const auto [small, large] =
      std::minmax(a, b, [](const auto& x, const auto& y) { return x.size() < y.size(); });
  const double n_large = large.size(), n_small = small.size();
  const double whole = std::min(fill_of(large, false).work * std::pow(n_small, 3),
                                fill_of(small, false).work * std::pow(n_large, 3));
  const double separated = n_small * (fill_of(large, true).work + n_large * (400 + 20 * n_small));
  return n_small <= Kronecker::kMostSmall ? whole / separated : 0;
}

/// The product's levels. Before any work, it refuses one that would surely be too large.
int count_levels(const SharedField& first, const SharedField& second) {
  require(first != nullptr && second != nullptr, "a product needs two fields");
  const FieldStructure &a = first->structure(), &b = second->structure();
  const double n_a = a.size(), n_b = b.size();
  const auto check = [&](const char* what, double entries, double limit) {
    require(entries <= limit, "the product of ", first->kind(), " on ", a.n_levels, " levels and ",
            second->kind(), " on ", b.n_levels, " is too large to factorise: it has ",
            std::int64_t{a.n_levels} * b.n_levels, " effects, and its ", what, " would have about ",
            std::ceil(entries / 1e6), " million entries, where the limit is ", limit / 1e6,
            " million; use fewer areas, sites, times or knots");
  };
  const auto in_full = [](const FieldStructure& own) { return 2. * std::ssize(own.pattern) - own.size(); };
  check("precision", in_full(a) * in_full(b) / 2, kMostEntries);

  // Either it falls apart into one factor of the larger field for each value of the smaller, or its factor
  // has columns about as long as a cut through one field, at every value of the other.
  const Fill of_a = fill_of(a, true), of_b = fill_of(b, true);
  const double cut = std::min((of_a.widest - 1) * n_b + of_b.widest, (of_b.widest - 1) * n_a + of_a.widest);
  const bool separable = std::min(n_a, n_b) <= Kronecker::kMostSmall;
  const double apart = !separable ? HUGE_VAL : n_a > n_b ? of_a.entries * n_b : of_b.entries * n_a;
  check("factor", std::min(apart, n_a * n_b * cut / 2), kMostFactorEntries);
  return a.n_levels * b.n_levels;
}

bool is_diagonal(const Field& field) {
  return std::ranges::all_of(field.structure().pattern,
                             [](Entry entry) { return entry.row == entry.column; });
}

/// The noise is a table, whose rows the second field's root colours, and then its columns the first's.
class ProductRoot final : public FieldRoot {
 public:
  explicit ProductRoot(const Product& product)
      : product_(product),
        first_(product.first()->root()),
        second_(product.second()->root()),
        halfway_(first_->n_noise(), product.second()->structure().size()),
        row_(halfway_.cols()),
        column_(product.first()->structure().size()) {}

  int n_noise() const override { return first_->n_noise() * second_->n_noise(); }

  void set_hyperparameters(std::span<const double> hyper) override {
    const std::size_t n_first = product_.first()->structure().hyperparameters.size();
    first_->set_hyperparameters(hyper.first(n_first));
    second_->set_hyperparameters(hyper.subspan(n_first));
  }

  void colour(std::span<const double> noise, std::span<double> values) override {
    const std::size_t width = second_->n_noise(), height = first_->n_noise();
    for (int i = 0; i < halfway_.rows(); ++i) {
      second_->colour(noise.subspan(i * width, width), row_);
      for (int b = 0; b < halfway_.cols(); ++b) halfway_(i, b) = row_[b];
    }
    for (int b = 0; b < halfway_.cols(); ++b) {
      first_->colour({&halfway_(0, b), height}, column_);
      for (int a = 0; a < std::ssize(column_); ++a) values[product_.value(a, b)] = column_[a];
    }
  }

 private:
  const Product& product_;
  std::unique_ptr<FieldRoot> first_, second_;
  Eigen::MatrixXd halfway_;
  std::vector<double> row_, column_;
};

}  // namespace

Product::Product(SharedField first, SharedField second, std::optional<bool> separated)
    : Field("product", count_levels(first, second)), first_(std::move(first)), second_(std::move(second)) {
  structure_.n_layers = first_->structure().n_layers * second_->structure().n_layers;
  for (int number = 0; const SharedField& factor : {first_, second_}) {
    std::string stem = factor->kind() + '_';
    if (first_->kind() == second_->kind()) stem += std::to_string(++number) + '_';
    for (const Hyperparameter& own : factor->structure().hyperparameters)
      structure_.hyperparameters.emplace_back(own).name = stem + own.name;
  }
  add_pattern();
  add_constraints();
  const bool apart = is_diagonal(*first_) || is_diagonal(*second_);  // it is copies of the other already
  const double saving = separated ? (*separated ? HUGE_VAL : 0)
                        : apart   ? 0
                                  : saving_of(first_->structure(), second_->structure());
  if (saving > 0) {
    describe_factors(saving);
  } else if (apart) {
    add_screening();
  }
}

int Product::value(int a, int b) const {
  const int n_a = first_->structure().n_levels, n_b = second_->structure().n_levels;
  const int layer = a / n_a * second_->structure().n_layers + b / n_b;
  return layer * structure_.n_levels + a % n_a * n_b + b % n_b;
}

/// For each entry of the first: one for each of the second's, and off the diagonal also their transposes.
void Product::add_pattern() {
  const auto add = [&](int one, int other) {
    structure_.pattern.push_back({std::max(one, other), std::min(one, other)});
  };
  for (const auto [i, j] : first_->structure().pattern) {
    for (const auto [k, l] : second_->structure().pattern) add(value(i, k), value(j, l));
    for (const auto [k, l] : second_->structure().pattern) {
      if (i != j && k != l) add(value(i, l), value(j, k));
    }
  }
}

/// The second field's constraints and anchors hold at every value of the first. The first's then follow at as
/// many of the second's values as it has constraints, so they are left out there, or they would not be
/// independent.
void Product::add_constraints() {
  const auto add = [&](const FieldStructure& own, auto placed) {
    for (const Constraint& constraint : own.constraints) {
      for (int& index : structure_.constraints.emplace_back(constraint).index) index = placed(index);
    }
    for (const int anchor : own.anchors) structure_.anchors.push_back(placed(anchor));
  };
  const FieldStructure &of_a = first_->structure(), &of_b = second_->structure();
  for (int a = 0; a < of_a.size(); ++a) add(of_b, [&](int b) { return value(a, b); });
  std::vector<bool> implied(of_b.size());
  for (const int b : of_b.anchors) implied[b] = true;
  for (int b = 0; b < of_b.size(); ++b) {
    if (!implied[b]) add(of_a, [&](int a) { return value(a, b); });
  }
}

void Product::add_screening() {
  const bool of_first = is_diagonal(*second_);
  const Screening& own = (of_first ? first_ : second_)->structure().screening;
  if (own.order.empty()) return;
  const auto placed = [&](int site, int copy) {
    return site < 0 ? -1 : of_first ? value(site, copy) : value(copy, site);
  };
  const std::size_t n_near = own.near_to(0).size();
  structure_.screening.near.resize(n_near * structure_.size());
  for (int copy = 0; copy < (of_first ? second_ : first_)->structure().size(); ++copy) {
    for (const int site : own.order) {
      structure_.screening.order.push_back(placed(site, copy));
      std::ranges::transform(own.near_to(site),
                             structure_.screening.near.data() + n_near * placed(site, copy),
                             [&](int near) { return placed(near, copy); });
    }
  }
}

void Product::describe_factors(double saving) {
  const FieldStructure &of_a = first_->structure(), &of_b = second_->structure();
  const auto is_on_diagonal = [](Entry entry) { return entry.row == entry.column; };
  const auto first_on_diagonal = [&](const FieldStructure& own) {
    return static_cast<int>(std::ranges::find_if(own.pattern, is_on_diagonal) - own.pattern.begin());
  };
  const auto factor_of = [](const FieldStructure& own) {
    return Kronecker::Factor{own.size(), own.pattern, {}, own.constraints, own.anchors, own.screening};
  };
  Kronecker::Factor a = factor_of(of_a), b = factor_of(of_b);
  const int n_lower = static_cast<int>(b.pattern.size()), diagonal_of_b = first_on_diagonal(of_b);
  const int n_in_full = 2 * n_lower - static_cast<int>(std::ranges::count_if(b.pattern, is_on_diagonal));
  for (int start = 0; const Entry entry : a.pattern) {  // as add_pattern() lays them out
    a.entry_of_product.push_back(start + diagonal_of_b);
    start += is_on_diagonal(entry) ? n_lower : n_in_full;
  }
  Kronecker product;
  product.saving = saving;
  product.shared_entry = a.entry_of_product[first_on_diagonal(of_a)];
  for (int k = 0; k < n_lower; ++k) b.entry_of_product.push_back(product.shared_entry - diagonal_of_b + k);
  require(std::min(a.size, b.size) <= Kronecker::kMostSmall,
          "a product can be separated only if a factor has at most ", Kronecker::kMostSmall, " values");
  const bool first_is_large = a.size >= b.size;
  product.large = std::move(first_is_large ? a : b);
  product.small = std::move(first_is_large ? b : a);
  for (int t = 0; t < product.small.size; ++t) {
    for (int k = 0; k < product.large.size; ++k)
      product.value.push_back(first_is_large ? value(k, t) : value(t, k));
  }
  structure_.kronecker = std::make_shared<Kronecker>(std::move(product));
}

double Product::precision(std::span<const double> hyper, std::span<double> entries) const {
  const FieldStructure &of_a = first_->structure(), &of_b = second_->structure();
  const std::size_t n_first = of_a.hyperparameters.size(), n_lower = of_b.pattern.size();
  std::vector<double> a(of_a.pattern.size()), b(n_lower);
  const double log_determinant = of_b.rank() * first_->precision(hyper.first(n_first), a) +
                                 of_a.rank() * second_->precision(hyper.subspan(n_first), b);
  for (std::size_t k = 0; k < n_lower; ++k) {
    if (of_b.pattern[k].row != of_b.pattern[k].column) b.push_back(b[k]);
  }
  double* out = entries.data();
  for (std::size_t k = 0; k < a.size(); ++k) {
    const std::size_t count = of_a.pattern[k].row == of_a.pattern[k].column ? n_lower : b.size();
    out = std::transform(b.data(), b.data() + count, out, [own = a[k]](double other) { return own * other; });
  }
  return log_determinant;
}

double Product::precision_work() const {
  return first_->precision_work() + second_->precision_work() + Field::precision_work();
}

std::unique_ptr<FieldRoot> Product::root() const { return std::make_unique<ProductRoot>(*this); }

Loading crossed(const Loading& first, const Loading& second, int n_second) {
  Loading both;
  for (const auto& [index, weight] : first.columns) {
    for (IndexedColumn& column : (weight.empty() ? Loading(second) : second.times(weight)).columns) {
      require(column.index.size() == index.size(), "crossed loadings must have the same rows");
      for (std::size_t row = 0; row < index.size(); ++row) {
        const std::int64_t level = std::int64_t{index[row]} * n_second + column.index[row];
        require(column.index[row] >= 0 && column.index[row] < n_second && std::in_range<int>(level), "row ",
                row, " has a level outside its field");
        column.index[row] = static_cast<int>(level);
      }
      both.columns.push_back(std::move(column));
    }
  }
  return both;
}

}  // namespace gibbous
