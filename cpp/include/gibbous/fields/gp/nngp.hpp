#pragma once

#include "gibbous/fields/gp/covariance.hpp"
#include "gibbous/fields/gp/neighbours.hpp"
#include "gibbous/mixed/term.hpp"

namespace gibbous {

/// A nearest-neighbour Gaussian process (Vecchia 1988; Datta, Banerjee, Finley and Gelfand 2016). In max-min
/// order, each site is conditioned on its nearest earlier ones; with all of them, it is the full process.
/// The hyperparameters are "sigma" and "range", and the latent values follow the rows of `sites`.
class NearestNeighbourGP : public Term {
 public:
  /// Row i of the data lies at sites.row(site_of_row[i]). `workers`, if given, serve only the construction.
  NearestNeighbourGP(std::string name, std::vector<int> site_of_row, const Points& sites,
                     Covariance covariance, int n_neighbours, const Prior& sigma_prior,
                     const Prior& range_prior, Workers* workers = nullptr);

  double precision(std::span<const double> hyper, std::span<double> entries) const override;
  double precision_work() const override;

 private:
  void index_pairs(const Points& sites, const NeighbourTable& cliques, const std::vector<int>& visit_order,
                   const Workers& workers);

  // A clique is a site's neighbours and then the site. The first `clique_size_` sites in max-min order form
  // the leading clique together. Pairs within cliques are exactly the entries of the precision.
  Covariance covariance_;
  int clique_size_;
  std::vector<double> distances_;   // of each entry, padded to whole vectors
  std::vector<int> leading_slots_;  // the entry of each pair in the leading clique
  std::vector<int> slots_;          // the same for the other cliques, interleaved by lane
};

}  // namespace gibbous
