#pragma once

#include "gibbous/core/random.hpp"

namespace gibbous {

/// The prior of a partition before any module. An item joins a cluster of n others with weight
/// n - discount(), and opens one with weight exp(log_opening_weight()). Make one through a subclass.
class Process {
 public:
  double discount() const { return sigma_; }
  /// Beside `n_clusters` others. `log_u` is the NGGP's latent variable, which the other processes ignore.
  double log_opening_weight(int n_clusters, double log_u) const;

  bool has_latent() const { return generalised_gamma_; }
  /// A slice-sampling update of log U given the partition (Neal 2003).
  double update_latent(double log_u, int n_items, int n_clusters, Rng& rng) const;

 protected:
  Process(double a, double sigma, double tau, bool generalised_gamma)
      : a_(a), sigma_(sigma), tau_(tau), generalised_gamma_(generalised_gamma) {}

 private:
  double a_, sigma_, tau_;
  bool generalised_gamma_;
};

struct DirichletProcess : Process {
  explicit DirichletProcess(double a = 1);
};

struct PitmanYor : Process {
  /// 0 <= sigma < 1 and a > -sigma.
  PitmanYor(double a, double sigma);
};

/// The normalised generalised gamma process (Favaro and Teh 2013).
struct NGGP : Process {
  /// a > 0, 0 < sigma < 1 and tau >= 0.
  NGGP(double a, double sigma, double tau);
};

}  // namespace gibbous
