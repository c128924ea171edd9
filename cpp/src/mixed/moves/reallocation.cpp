#include "mixed/moves/reallocation.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "likelihoods/scratch.hpp"

namespace gibbous {

Reallocation::Reallocation(BlockState& state, const Block::Member& member)
    : state_(state),
      member_(member),
      allocation_(member.term->make_allocation(state.chain.rng)),
      unit_of_cell_(state.chain.plan.cells.pick(member.structure().indexed[0].index)),
      positions_(unit_of_cell_.size()),
      hyper_(member.structure().hyperparameters.size()),
      effects_(member.positions.size(), 0.),
      first_of_unit_(effects_.size() + 1, 0),
      sorted_cells_(unit_of_cell_.size()) {
  for (const int unit : unit_of_cell_) ++first_of_unit_[unit];
  std::partial_sum(first_of_unit_.begin(), first_of_unit_.end(), first_of_unit_.begin());
  for (int cell = state.block.n_cells - 1; cell >= 0; --cell)
    sorted_cells_[--first_of_unit_[unit_of_cell_[cell]]] = cell;
  read_hypers();
  point_cells_at_clusters();
}

void Reallocation::read_hypers() {
  for (std::size_t j = 0; j < hyper_.size(); ++j) {
    hyper_[j] = member_.structure().hyperparameters[j].prior.constrain(
        state_.chain.free[member_.first_hyper + static_cast<int>(j)]);
  }
}

/// Writes `effects_` and the labels to the block.
void Reallocation::point_cells_at_clusters() {
  const auto labels = allocation_->labels();
  const auto unused = std::span(effects_).subspan(std::ranges::max(labels) + 1);
  state_.chain.vector_rng.normal(unused);
  for (double& effect : unused) effect *= hyper_[0];
  for (std::size_t k = 0; k < effects_.size(); ++k)
    state_.x[member_.positions[k]] = effects_[k] / member_.unit;
  for (std::size_t cell = 0; cell < positions_.size(); ++cell)
    positions_[cell] = member_.positions[labels[unit_of_cell_[cell]]];
  state_.rows.redirect(positions_);
}

void Reallocation::update(bool tuning) {
  ChainState& chain = state_.chain;
  chain.plan.own.fill(chain.free, gaussians_.parameters);
  others_ = chain.eta;
  double* own = others_.data() + std::int64_t{member_.predictor} * state_.block.n_cells;
  for (int cell = 0; cell < state_.block.n_cells; ++cell) own[cell] -= state_.x[positions_[cell]];
  for (std::size_t k = 0; k < effects_.size(); ++k)
    effects_[k] = member_.unit * state_.x[member_.positions[k]];
  read_hypers();
  allocation_->update(*this, hyper_, effects_, tuning, chain.rng);
  point_cells_at_clusters();
  state_.predict(state_.x);
}

void Reallocation::set_unit_effects(std::span<const double> effects) {
  std::map<double, int> label_of;
  std::vector<int> labels;
  for (const double effect : effects) {
    labels.push_back(label_of.try_emplace(effect, static_cast<int>(label_of.size())).first->second);
  }
  allocation_->set_labels(labels);
  // The allocation may have renumbered the clusters.
  for (std::size_t unit = 0; unit < effects.size(); ++unit)
    effects_[allocation_->labels()[unit]] = effects[unit];
  read_hypers();
  point_cells_at_clusters();
}

/// Each of the unit's cells at each of the effects is one row of a batch.
void Reallocation::log_likelihood(int unit, std::span<const double> effects, std::span<double> out) {
  const ChainState& chain = state_.chain;
  chain.workers->checkpoint();
  const Chunk all{0, 0, state_.block.n_cells};
  const ChunkOf eta(others_, all.n, all);
  const Batch cells = chain.response.batch(all, eta, gaussians_.parameters);
  GatheredBatch rows(chain.plan.traits);
  int effect_of[Batch::kMostRows];
  std::ranges::fill(out, 0.);
  const auto flush = [&] {
    Column values;
    Columns<> unused;
    double* own = rows.eta[member_.predictor];
    const double scale = 1 / member_.unit;
    for (int i = 0; i < rows.size(); ++i) own[i] += scale * effects[effect_of[i]];
    chain.response.likelihood().evaluate(rows.batch(), values, unused);
    for (int i = 0; i < rows.size(); ++i) out[effect_of[i]] += values[i];
    rows.clear();
  };

  const int n_effects = static_cast<int>(effects.size());
  for (int begin = first_of_unit_[unit], length = 1; begin < first_of_unit_[unit + 1]; begin += length) {
    for (length = 1; cells.ends_unit[sorted_cells_[begin + length - 1]] == 0;)
      ++length;  // rows that are not independent
    for (int k = 0, count = 0; k < n_effects; k += count) {
      if (rows.size() + length > Batch::kMostRows) flush();
      count = length == 1 ? std::min(n_effects - k, Batch::kMostRows - rows.size()) : 1;
      for (const int cell : std::span(sorted_cells_).subspan(begin, length)) {
        int* added = effect_of + rows.add(cells, cell, count);
        std::iota(added, added + count, k);
      }
    }
  }
  if (rows.size() > 0) flush();
}

/// Adds up the cells' Gaussians, which are centred `at` these predictors, as functions of their units'
/// effects.
void Reallocation::sum_by_unit(const Eigen::VectorXd& at, std::span<double> precision,
                               std::span<double> linear) const {
  const Eigen::Index n = state_.block.n_cells;
  const int own = member_.predictor;
  std::ranges::fill(precision, 0.);
  std::ranges::fill(linear, 0.);
  for (Eigen::Index cell = 0; cell < n; ++cell) {
    double slope = gaussians_.linear[own * n + cell];
    for (int k = 0; k < state_.block.n_predictors; ++k)
      slope -=
          gaussians_.weight[triangle_index(own, k) * n + cell] * (others_[k * n + cell] - at[k * n + cell]);
    precision[unit_of_cell_[cell]] +=
        gaussians_.weight[triangle_index(own, own) * n + cell] / (member_.unit * member_.unit);
    linear[unit_of_cell_[cell]] += slope / member_.unit;
  }
}

bool Reallocation::draw_gaussian(std::span<const double> unit_effects, std::span<double> precision,
                                 std::span<double> linear) {
  ChainState& chain = state_.chain;
  if (!chain.plan.traits.has_polya_gamma) return false;
  gaussians_.weight.resize(others_.size());
  gaussians_.linear.resize(others_.size());
  for_each_chunk(chain.plan.cells, 1, *chain.workers, [&](Chunk chunk) {
    Columns<1> eta;
    double *weight = &gaussians_.weight[chunk.begin], *slope = &gaussians_.linear[chunk.begin];
    const double* others = &others_[chunk.begin];
    for (int i = 0; i < chunk.n; ++i) eta[0][i] = others[i] + unit_effects[unit_of_cell_[chunk.begin + i]];
    chain.response.likelihood().polya_gamma(chain.response.batch(chunk, eta, gaussians_.parameters),
                                            chain.vector_rng, weight, slope);
    for (int i = 0; i < chunk.n; ++i) slope[i] -= weight[i] * others[i];
  });
  sum_by_unit(others_, precision, linear);
  return true;
}

void Reallocation::approximate_gaussian(std::span<double> precision, std::span<double> linear) {
  state_.rows.fit(gaussians_, state_.chain.free, nullptr);
  sum_by_unit(state_.rows.centre, precision, linear);
}

}  // namespace gibbous
