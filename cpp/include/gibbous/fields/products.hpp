// Fields that are made of other fields: independent copies, and products, which let a map change over time.
#pragma once

#include <optional>

#include "gibbous/fields/field.hpp"

namespace gibbous {

/// Independent fields of one kind that share their hyperparameters. Levels go copy after copy.
/// The copies may be one field repeated, or lie on different levels, as a GP's do on each year's sites.
class Copies : public Field {
 public:
  explicit Copies(std::vector<SharedField> copies);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  double precision_work() const override;

 private:
  std::vector<SharedField> copies_;
};

/// Q is the Kronecker product of two fields' precisions (Clayton 1996; Knorr-Held 2000), and each one's
/// constraints hold at every level of the other. Level (a, b) is number a * (the second's levels) + b. The
/// hyperparameters are the first's and then the second's, named as in "ar1_rho".
class Product : public Field {
 public:
  /// Throws if it is too large to factorise. `separated` says whether the sampler takes it apart (see
  /// Kronecker), which changes only the speed; by default it does where that is quicker.
  Product(SharedField first, SharedField second, std::optional<bool> separated = {});

  const SharedField& first() const { return first_; }
  const SharedField& second() const { return second_; }
  /// The number of the value that pairs the first's value `a` with the second's value `b`.
  int value(int a, int b) const;

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  double precision_work() const override;
  std::unique_ptr<FieldRoot> root() const override;

 private:
  void add_pattern();
  void add_constraints();
  void add_screening();
  void describe_factors(double saving);

  SharedField first_, second_;
};

/// `count` copies of a field. Those of a product are a product still, which keeps large ones quick.
SharedField repeated(const SharedField& field, int count);

/// The loading of a Product whose second field has `n_second` levels. With Loading::of(copy) as `first`, it
/// is also that of repeated().
Loading crossed(const Loading& first, const Loading& second, int n_second);

}  // namespace gibbous
