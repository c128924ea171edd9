#include "gibbous/fields/gp/kriging.hpp"

#include <algorithm>
#include <bit>

#include "fields/gp/kd_tree.hpp"
#include "fields/gp/range_panels.hpp"
#include "gibbous/core/random.hpp"
#include "mcmc/columns.hpp"

namespace gibbous {

struct Kriging::Impl {
  Covariance covariance;
  int n_neighbours;
  std::uint64_t seed;
  RangePanels layout;
  Points sites;
  KdTree tree;
  std::vector<const double*> values;                           // of each site, by slot
  std::vector<std::shared_ptr<const Eigen::MatrixXd>> stores;  // which own them

  class Sampler;

  void check(const Points& points) const {
    check_points(points, "points");
    require(points.cols() == sites.cols(), "points have ", points.cols(), " columns, but the sites have ",
            sites.cols());
  }

  /// Draws the last sites, whose values `store` is to hold, each given all the sites before it.
  void draw_in_turn(Eigen::MatrixXd& store, bool has_noise, Workers& workers);

  /// Makes room for the values of `count` more sites.
  Eigen::MatrixXd& add_store(Eigen::Index count) {
    const auto store = std::make_shared<Eigen::MatrixXd>(layout.n_slots(), count);
    for (Eigen::Index site = 0; site < count; ++site) values.push_back(&(*store)(0, site));
    stores.push_back(store);
    return *store;
  }
};

/// Draws one point at a time.
class Kriging::Impl::Sampler {
 public:
  explicit Sampler(const Impl& field)
      : field_(field),
        weights_((field.n_neighbours + 1) * kNodes),
        work_(clique_work(field.n_neighbours + 1)) {}

  /// Writes a value for each slot, given the first `n_known` sites. If `has_noise`, `out` holds the noise.
  void draw(const double* point, int n_known, double* out, bool has_noise = false) {
    const RangePanels& layout = field_.layout;
    const auto n_axes = field_.sites.cols();
    field_.tree.search(point, field_.n_neighbours, found_, n_known);
    members_.clear();
    neighbours_.clear();
    for (const auto key : found_) {
      members_.push_back(&field_.sites(KdTree::index_of(key), 0));
      neighbours_.push_back(field_.values[KdTree::index_of(key)]);
    }
    if (!found_.empty() && std::equal(point, point + n_axes, members_[0])) {
      std::copy_n(neighbours_[0], layout.n_slots(), out);
      return;
    }
    members_.push_back(point);
    measure_pairs();
    if (!has_noise) draw_noise(point, out);
    const int size = static_cast<int>(members_.size());
    for (const auto& [begin, end, inverse_ranges] : layout.panels) {
      gp_kernels().kriging_weights(field_.covariance, inverse_ranges.data(), distances_.data(), size,
                                   weights_.data(), work_.data());
      gp_kernels().krige({begin, end, layout.basis.data(), layout.sigma.data()}, weights_.data(),
                         neighbours_.data(), size, out);
    }
  }

 private:
  void draw_noise(const double* point, double* out) const {
    std::uint64_t key = field_.seed;
    for (int axis = 0; axis < field_.sites.cols(); ++axis) {
      key = Rng(key, std::bit_cast<std::uint64_t>(point[axis] + 0.0)).bits();  // -0 + 0 is 0
    }
    Rng source(key);
    VectorRng(source).normal({out, static_cast<std::size_t>(field_.layout.n_slots())});
  }

  void measure_pairs() {
    distances_.clear();
    for (auto a = members_.begin(); a != members_.end(); ++a) {
      for (auto b = a; b != members_.end(); ++b) {
        double squared = 0;
        for (int axis = 0; axis < field_.sites.cols(); ++axis) {
          squared += ((*a)[axis] - (*b)[axis]) * ((*a)[axis] - (*b)[axis]);
        }
        distances_.push_back(std::sqrt(squared));
      }
    }
  }

  const Impl& field_;
  std::vector<KdTree::Key> found_;
  std::vector<const double*> members_, neighbours_;
  std::vector<double> distances_;
  Eigen::VectorXd weights_, work_;
};

void Kriging::Impl::draw_in_turn(Eigen::MatrixXd& store, bool has_noise, Workers& workers) {
  tree = KdTree(sites, workers);
  Sampler sampler(*this);
  const int n_known = static_cast<int>(sites.rows() - store.cols());
  for (int k = 0; k < store.cols(); ++k) {
    workers.checkpoint();
    sampler.draw(&sites(n_known + k, 0), n_known + k, &store(0, k), has_noise);
  }
}

Kriging::Kriging(const Points& sites, Covariance covariance, int n_neighbours, const DrawsView& draws,
                 std::uint64_t seed) {
  check_points(sites, "sites");
  check_draws(draws);
  require(draws.n_columns == 2 + sites.rows(),
          "draws must have columns for sigma, the range and each of the ", sites.rows(), " sites, but have ",
          draws.n_columns);
  require(n_neighbours >= 1 && n_neighbours <= kMostNeighbours,
          "the number of neighbours must be between 1 and ", kMostNeighbours, ", not ", n_neighbours);
  Workers workers;
  impl_.reset(
      new Impl{covariance, n_neighbours, seed, RangePanels(draws), sites, KdTree(sites, workers), {}, {}});
  Eigen::MatrixXd& store = impl_->add_store(sites.rows()).setZero();
  for_each_column(draws, workers, [&] {
    return [&](Eigen::Index column, std::span<const double> values) {
      if (column < 2) return;
      for (int draw = 0; const int slot : impl_->layout.slot_of_draw)
        store(slot, column - 2) = values[draw++];
    };
  });
}

Kriging::Kriging(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Kriging::Kriging(Kriging&&) noexcept = default;
Kriging& Kriging::operator=(Kriging&&) noexcept = default;
Kriging::~Kriging() = default;

Eigen::MatrixXd Kriging::draw(const Points& points, Workers& workers) const {
  impl_->check(points);
  constexpr int kPerTask = 32;
  const std::vector<int>& slot_of_draw = impl_->layout.slot_of_draw;
  const int n = static_cast<int>(points.rows());
  Eigen::MatrixXd result(slot_of_draw.size(), n);
  workers.for_each((n + kPerTask - 1) / kPerTask, [&](int task) {
    Impl::Sampler sampler(*impl_);
    Eigen::VectorXd by_slot(impl_->layout.n_slots());
    for (int i = task * kPerTask; i < std::min(n, (task + 1) * kPerTask); ++i) {
      workers.checkpoint();
      sampler.draw(&points(i, 0), INT_MAX, by_slot.data());
      std::ranges::transform(slot_of_draw, &result(0, i), [&](int slot) { return by_slot[slot]; });
    }
  });
  return result;
}

Kriging Kriging::with_joint_draws(const Points& points, int most, Workers& workers) const {
  impl_->check(points);
  const int n_known = static_cast<int>(impl_->sites.rows());
  require(most >= 0, "the number of jointly drawn points must not be negative, but is ", most);

  // Points that repeat a site or each other would only crowd out other neighbours.
  std::vector<int> added = KdTree(points, workers).max_min_order(most, workers);
  const auto with_added = [&] {
    Points all(n_known + std::ssize(added), points.cols());
    all.topRows(n_known) = impl_->sites;
    for (int k = n_known; const int index : added) all.row(k++) = points.row(index);
    return all;
  };
  const Points candidates = with_added();
  const NeighbourTable nearest = earlier_neighbours(candidates, 1, workers);
  for (int k = std::max(n_known, 1); k < candidates.rows(); ++k) {
    if (candidates.row(k) == candidates.row(nearest(k, 0))) added[k - n_known] = -1;
  }
  std::erase(added, -1);

  auto grown = std::make_unique<Impl>(*impl_);
  grown->sites = with_added();
  grown->draw_in_turn(grown->add_store(std::ssize(added)), false, workers);
  return Kriging(std::move(grown));
}

Eigen::MatrixXd Kriging::colour(const Points& points, const Eigen::MatrixXd& noise, Workers& workers) const {
  impl_->check(points);
  const std::vector<int>& slot_of_draw = impl_->layout.slot_of_draw;
  require(noise.rows() == std::ssize(slot_of_draw) && noise.cols() == points.rows(),
          "noise must have a row for each draw and a column for each point");
  Impl grown = *impl_;
  grown.sites.conservativeResize(grown.sites.rows() + points.rows(), Eigen::NoChange);
  grown.sites.bottomRows(points.rows()) = points;
  Eigen::MatrixXd& store = grown.add_store(points.rows()).setZero();
  store(slot_of_draw, Eigen::indexing::all) = noise;
  grown.draw_in_turn(store, true, workers);
  return store(slot_of_draw, Eigen::indexing::all);
}

Eigen::MatrixXd Kriging::draw(const Points& points) const {
  Workers workers;
  return draw(points, workers);
}

Kriging Kriging::with_joint_draws(const Points& points, int most) const {
  Workers workers;
  return with_joint_draws(points, most, workers);
}

}  // namespace gibbous
