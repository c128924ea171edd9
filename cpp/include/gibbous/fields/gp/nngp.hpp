// A Gaussian process makes nearby sites alike, by a correlation that falls with distance. Its precision is
// dense, so this is the nearest-neighbour one (Vecchia 1988; Datta, Banerjee, Finley and Gelfand 2016): in
// max-min order, each site is conditioned on its nearest earlier ones. With all of them, it is the full
// process.
#pragma once

#include "gibbous/fields/field_term.hpp"
#include "gibbous/fields/gp/covariance.hpp"
#include "gibbous/fields/gp/neighbours.hpp"

namespace gibbous {

/// Its levels are the rows of `sites`, and its hyperparameter is "range".
class GPField : public Field {
 public:
  /// `workers`, if given, serve only the construction. Among Copies on different sites, `largest_copy` is the
  /// most sites that one has, so that all are factored in the same way.
  GPField(const Points& sites, Covariance covariance, int n_neighbours, const Prior& range,
          Workers* workers = nullptr, int largest_copy = 0);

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

/// The hyperparameters are "sigma" and "range".
class NearestNeighbourGP : public FieldTerm {
 public:
  /// Row i of the data lies at sites.row(site_of_row[i]).
  NearestNeighbourGP(std::string name, std::vector<int> site_of_row, const Points& sites,
                     Covariance covariance, int n_neighbours, const Prior& sigma_prior,
                     const Prior& range_prior, Workers* workers = nullptr)
      : FieldTerm(std::move(name),
                  std::make_shared<GPField>(sites, covariance, n_neighbours, range_prior, workers),
                  Loading::of(std::move(site_of_row)), sigma_prior) {}
};

}  // namespace gibbous
