// A process is the prior on partitions before any data are seen. It says how many clusters to expect and how
// even their sizes are. Each one here can be told as items arriving in turn (Pitman 2006, chapter 3): an item
// joins a cluster with a weight that grows with the cluster's size, or opens a new one.
#pragma once

#include <memory>
#include <string_view>

#include "gibbous/core/random.hpp"

namespace gibbous {

/// A gamma prior on a process's concentration `a`, with mean shape / rate.
struct ConcentrationPrior {
  ConcentrationPrior(double shape_, double rate_);
  double shape, rate;
};

/// An item joins a cluster of n others with weight n - discount(), and opens one with weight
/// exp(log_opening_weight()). Make one through a subclass; copying it to a Process loses nothing.
///
/// The opening weight may depend on one latent variable, which is sampled with the partition. Throughout the
/// library it is called `log_u`, after the NGGP's; latent_name() says what it is.
class Process {
 public:
  /// What differs between processes.
  class Law;

  double discount() const { return discount_; }
  /// For the last of `n_items` items, when the others form `n_clusters` clusters.
  double log_opening_weight(int n_items, int n_clusters, double log_u) const;

  /// "log_u" for the NGGP, "log_a" for another process with a prior on `a`, and otherwise empty.
  std::string_view latent_name() const;
  bool has_latent() const { return !latent_name().empty(); }
  /// A slice-sampling update of the latent variable given the partition (Neal 2003).
  double update_latent(double log_u, int n_items, int n_clusters, Rng& rng) const;

 protected:
  Process(double discount, std::shared_ptr<const Law> law) : discount_(discount), law_(std::move(law)) {}

 private:
  double discount_;
  std::shared_ptr<const Law> law_;
};

struct DirichletProcess : Process {
  explicit DirichletProcess(double a = 1);
  explicit DirichletProcess(const ConcentrationPrior& a);
};

/// 0 <= sigma < 1 and a > -sigma.
struct PitmanYor : Process {
  PitmanYor(double a, double sigma);
  PitmanYor(const ConcentrationPrior& a, double sigma);
};

/// The normalised generalised gamma process (Favaro and Teh 2013); a > 0, 0 < sigma < 1 and tau >= 0.
struct NGGP : Process {
  NGGP(double a, double sigma, double tau);
  /// `a` is integrated out.
  NGGP(const ConcentrationPrior& a, double sigma, double tau);
};

/// The population has a finite but unknown number of components, whose shares are Dirichlet(gamma, ...,
/// gamma) (Miller and Harrison 2018). Unlike the processes above, it expects no trail of tiny clusters.
struct MixtureOfFiniteMixtures : Process {
  /// `components` is the prior mean of their number, above 1 and up to 10,000. That number less one is a
  /// count of mean m and variance m + spread m^2, where `spread` is from 0 to 1. At 1 it is geometric.
  explicit MixtureOfFiniteMixtures(double components = 10, double gamma = 1, double spread = 1);
};

}  // namespace gibbous
