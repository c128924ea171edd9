// Clusters days by their counts, through a module of its own, and by their temperatures, through a built-in
// one. Fails unless it finds the two kinds of day.
#include <cmath>
#include <gibbous/gibbous.hpp>
#include <iostream>

/// Counts are Poisson, with an Exponential(0.1) rate for each cluster.
class CountModule : public gibbous::Module {
 public:
  CountModule(const gibbous::Data& data, Eigen::VectorXd counts) : data_(data), counts_(std::move(counts)) {}

  double compute_similarity_cls(int cluster, bool old = false) const override {
    if (old) return log_marginal(old_members(cluster, data_.get_n()));
    return log_marginal(data_.members(cluster));
  }

  double compute_similarity_obs(int item, int cluster) const override {
    std::vector<int> members;
    if (cluster >= 0) members.assign(data_.members(cluster).begin(), data_.members(cluster).end());
    std::erase(members, item);
    const double without = log_marginal(members);
    members.push_back(item);
    return log_marginal(members) - without;
  }

  Eigen::VectorXd compute_similarity_obs(int item) const override {
    Eigen::VectorXd gains(data_.get_K());
    for (int cluster = 0; cluster < gains.size(); ++cluster)
      gains[cluster] = compute_similarity_obs(item, cluster);
    return gains;
  }

 private:
  double log_marginal(std::span<const int> items) const {
    double total = 0;
    for (const int item : items) total += counts_[item];
    return std::log(0.1) + std::lgamma(1 + total) - (1 + total) * std::log(0.1 + items.size());
  }

  const gibbous::Data& data_;
  Eigen::VectorXd counts_;
};

int main() {
  const Eigen::VectorXd counts{{1, 0, 2, 1, 0, 1, 31, 28, 35, 30}};
  const Eigen::VectorXd temperature{{-1.1, -0.8, -0.9, -1.2, -1, -0.7, 0.9, 1.2, 1, 0.8}};

  gibbous::Data data(Eigen::VectorXi::Zero(counts.size()));
  CountModule by_count(data, counts);
  gibbous::ContinuousCovariatesModule by_temperature(data, temperature, /*fixed_v=*/true);
  const auto draws =
      gibbous::sample_partitions(data, {&by_count, &by_temperature}, gibbous::DirichletProcess(1));

  gibbous::Workers workers(2);
  const Eigen::VectorXi clusters = gibbous::point_estimate(draws.labels, {}, workers);
  std::cout << clusters.transpose() << '\n';

  return clusters == Eigen::VectorXi{{0, 0, 0, 0, 0, 0, 1, 1, 1, 1}} ? 0 : 1;
}
