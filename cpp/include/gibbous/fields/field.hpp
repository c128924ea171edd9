// A field is a Gaussian prior on a set of levels, such as areas, times or sites, with no scale and no data.
// A loading says how rows reach those levels. FieldTerm joins the two and applies the scale, so that copies,
// products and varying coefficients are each written once, for every field.
//
// A field is given by its sparse precision matrix Q (Rue and Held 2005). Where Q is singular the field is
// called intrinsic, and linear constraints remove the directions that Q leaves free.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// Row i gets the sum, over the columns, of weight[i] times the effect of level index[i].
/// No two columns give one row the same level.
struct Loading {
  std::vector<IndexedColumn> columns;

  /// Row i gets the effect of level[i].
  static Loading of(std::vector<int> level);
  /// With row i multiplied by z[i], which makes the field a varying coefficient of z.
  Loading times(const std::vector<double>& z) const;
};

/// Everything about a field that does not depend on its hyperparameters. TermStructure explains `pattern`,
/// `constraints`, `anchors`, `screening` and `kronecker`.
struct FieldStructure {
  int n_levels = 0;
  /// A level's effect is the sum of this many values, such as BYM2's two. Values go layer after layer.
  int n_layers = 1;

  std::vector<Entry> pattern;
  /// One for each direction that Q leaves free, and one anchor for each of those.
  std::vector<Constraint> constraints;
  std::vector<int> anchors;
  Screening screening;
  std::shared_ptr<const Kronecker> kronecker;

  std::vector<Hyperparameter> hyperparameters;  ///< all but the scale

  int size() const { return n_levels * n_layers; }
  int rank() const { return size() - static_cast<int>(constraints.size()); }
};

/// A square root of a field's covariance: it turns standard normal noise into a draw. One thread uses it.
class FieldRoot {
 public:
  virtual ~FieldRoot() = default;

  virtual int n_noise() const = 0;
  virtual void set_hyperparameters(std::span<const double> hyper) = 0;
  /// Writes the field's values, which are linear in `noise`.
  virtual void colour(std::span<const double> noise, std::span<double> values) = 0;
};

/// Fields are immutable, and terms and threads share them.
/// `hyper` always holds natural-scale values, in the order of structure().hyperparameters.
class Field {
 public:
  virtual ~Field() = default;

  /// Such as "ar1". It names the field in messages, and its hyperparameters in a product.
  const std::string& kind() const { return kind_; }
  const FieldStructure& structure() const { return structure_; }

  /// Writes Q's entries in the order of the pattern. Returns the log determinant of Q on the subspace that
  /// the constraints leave, up to a constant; anything but a finite number rejects `hyper`.
  virtual double precision(std::span<const double> hyper, std::span<double> entries) const = 0;
  /// Roughly the multiply-adds in one call of precision().
  virtual double precision_work() const { return static_cast<double>(structure_.pattern.size()); }

  /// By default, from the sparse factor of Q. The field must outlive it.
  virtual std::unique_ptr<FieldRoot> root() const;

 protected:
  Field(std::string kind, int n_levels, int n_layers = 1);

  FieldStructure structure_;  ///< filled in by the subclass's constructor

 private:
  std::string kind_;
};

using SharedField = std::shared_ptr<const Field>;

/// A field without hyperparameters, whose Q is one fixed matrix.
class FixedField : public Field {
 public:
  double precision(std::span<const double> hyper, std::span<double> entries) const override;

 protected:
  using Field::Field;
  void add_entry(int row, int column, double value);

  std::vector<double> entries_;
};

}  // namespace gibbous
