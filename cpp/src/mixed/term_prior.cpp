#include "mixed/term_prior.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "gibbous/linalg/sparse_gaussian.hpp"

namespace gibbous {

TermPrior::TermPrior(const Block::Member& member)
    : member_(&member),
      hyper_(member.structure().hyperparameters.size()),
      entries_(member.structure().pattern.size()),
      held_(Eigen::VectorXd::Zero(std::ssize(member.positions))) {}

double TermPrior::update(const Eigen::VectorXd& free) {
  const TermStructure& structure = member_->structure();
  const std::span at(free.data() + member_->first_hyper, hyper_.size());
  if (computed_ && std::ranges::equal(at, free_)) return log_density_;
  free_.assign(at.begin(), at.end());
  double sigma = 1;
  log_density_ = 0;
  for (std::size_t j = 0; j < at.size(); ++j) {
    const Prior& prior = structure.hyperparameters[j].prior;
    double value = prior.constrain(at[j]);
    if (j == 0 && structure.scaled_rank) std::swap(sigma, value);
    computed_ &= std::exchange(hyper_[j], value) == value;
    log_density_ += prior.log_density(at[j]);
  }
  if (!std::isfinite(log_density_)) return log_density_;
  if (!computed_) {
    log_determinant_ = member_->term->precision(hyper_, entries_);
    computed_ = true, multiplied_ = false;
  }
  const double tau = 1 / (sigma * sigma);
  scale_ = tau * member_->unit * member_->unit;
  if (structure.scaled_rank) log_density_ += *structure.scaled_rank * std::log(tau) / 2;
  return log_density_ += log_determinant_ / 2;
}

void TermPrior::hold(const Eigen::VectorXd& x) {
  for (double* held = held_.data(); const int position : member_->positions)
    multiplied_ &= std::exchange(*held++, x[position]) == x[position];
}

const Eigen::VectorXd& TermPrior::product() {
  if (!std::exchange(multiplied_, true)) {
    product_.setZero(held_.size());
    add_symmetric_product(member_->structure().pattern, entries_.data(), held_.data(), product_.data());
  }
  return product_;
}

}  // namespace gibbous
