#include "mixed/moves/reallocation.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace gibbous {

Reallocation::Reallocation(BlockState& state, const Block::Member& member)
    : state_(state),
      member_(member),
      allocation_(member.term->make_allocation(state.chain.rng)),
      unit_of_cell_(state.chain.plan.cells.pick(member.structure().indexed[0].index)),
      positions_(unit_of_cell_.size()),
      hyper_(member.structure().hyperparameters.size()),
      effects_(member.positions.size(), 0.),
      others_(state.block.n_cells),
      first_of_unit_(effects_.size() + 1, 0),
      sorted_cells_(unit_of_cell_.size()),
      sorted_y_(unit_of_cell_.size()),
      sorted_trials_(unit_of_cell_.size()),
      sorted_others_(unit_of_cell_.size()) {
  for (const int unit : unit_of_cell_) ++first_of_unit_[unit];
  std::partial_sum(first_of_unit_.begin(), first_of_unit_.end(), first_of_unit_.begin());
  for (int cell = 0; cell < state.block.n_cells; ++cell)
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
  for (std::size_t k = 0; k < effects_.size(); ++k) state_.x[member_.positions[k]] = effects_[k];
  for (std::size_t cell = 0; cell < positions_.size(); ++cell)
    positions_[cell] = member_.positions[labels[unit_of_cell_[cell]]];
  state_.rows.redirect(positions_);
}

void Reallocation::update(bool tuning) {
  ChainState& chain = state_.chain;
  counts_ = chain.response.counts(chain.size(chain.free));
  for (int cell = 0; cell < others_.size(); ++cell)
    others_[cell] = chain.eta[cell] - state_.x[positions_[cell]];
  for (std::size_t k = 0; k < sorted_cells_.size(); ++k) {
    sorted_y_[k] = counts_.y[sorted_cells_[k]];
    sorted_trials_[k] = counts_.trials[sorted_cells_[k]];
    sorted_others_[k] = others_[sorted_cells_[k]];
  }
  for (std::size_t k = 0; k < effects_.size(); ++k) effects_[k] = state_.x[member_.positions[k]];
  read_hypers();
  allocation_->update(*this, hyper_, effects_, tuning, chain.rng);
  point_cells_at_clusters();
  state_.rows.predict(state_.x, 1, state_.rows.rest, chain.eta);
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

void Reallocation::log_likelihood(int unit, std::span<const double> effects, std::span<double> out) {
  state_.chain.workers->checkpoint();
  shifts_.assign(effects.begin(), effects.end());
  shifts_.resize(padded(effects.size()));
  values_.resize(shifts_.size());
  CellCounts sorted = counts_;
  sorted.y = sorted_y_.data();
  sorted.trials = sorted_trials_.data();
  const int first = first_of_unit_[unit];
  likelihood_kernels().log_likelihood_at(slice(sorted, first, first_of_unit_[unit + 1] - first),
                                         sorted_others_.data() + first, shifts_.data(),
                                         static_cast<int>(effects.size()), values_.data());
  std::copy_n(values_.begin(), effects.size(), out.begin());
}

/// source(chunk, weight, linear) gives a Gaussian in eta for each cell of the chunk.
template <class Source>
void Reallocation::sum_by_unit(std::span<double> precision, std::span<double> linear, Source&& source) {
  std::ranges::fill(precision, 0.);
  std::ranges::fill(linear, 0.);
  for_each_chunk(state_.chain.plan.cells, 1, *state_.chain.workers, [&](Chunk chunk) {
    double cell_weight[Cells::kChunk], cell_linear[Cells::kChunk];
    source(chunk, cell_weight, cell_linear);
    for (int i = 0; i < chunk.n; ++i) {
      const int unit = unit_of_cell_[chunk.begin + i];
      precision[unit] += cell_weight[i];
      linear[unit] += cell_linear[i] - cell_weight[i] * others_[chunk.begin + i];
    }
  });
}

bool Reallocation::draw_gaussian(std::span<const double> unit_effects, std::span<double> precision,
                                 std::span<double> linear) {
  if (counts_.poisson) return false;
  sum_by_unit(precision, linear, [&](Chunk chunk, double* cell_weight, double* cell_linear) {
    double eta[Cells::kChunk];
    for (int i = 0; i < chunk.n; ++i)
      eta[i] = others_[chunk.begin + i] + unit_effects[unit_of_cell_[chunk.begin + i]];
    draw_weights(slice(counts_, chunk.begin, chunk.n), eta, state_.chain.vector_rng, cell_weight,
                 cell_linear);
  });
  return true;
}

void Reallocation::approximate_gaussian(std::span<double> precision, std::span<double> linear) {
  const ChainState& chain = state_.chain;
  sum_by_unit(precision, linear, [&](Chunk chunk, double* cell_weight, double* cell_linear) {
    likelihood_kernels().fit_gaussian(slice(counts_, chunk.begin, chunk.n), chain.eta_summary.range(chunk),
                                      cell_weight, cell_linear);
  });
}

}  // namespace gibbous
