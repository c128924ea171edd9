#include "mixed/chain.hpp"

#include "mixed/settings.hpp"

namespace gibbous {

MixedChain::MixedChain(const Plan& plan, const Response& response, Moves moves, Rng rng, Workers& workers)
    : state(plan, response, moves, rng, workers), shared_(Eigen::VectorXd::Zero(plan.n_shared)) {
  for (int index = 0; index < std::ssize(plan.blocks); ++index) blocks.emplace_back(index, state);
}

void MixedChain::sweep(bool tuning) {
  for_each_block([&](BlockSampler& block) { block.sweep(tuning); });
  if (state.radial_sweeps > 0) --state.radial_sweeps;
}

void MixedChain::step() {
  for (int done = 0; done < state.tuning.sweeps_per_step; ++done) sweep(false);
}

void MixedChain::read_state(MixedState& out) const {
  const Plan& plan = state.plan;
  out.hyper.resize(state.free.size());
  for (int j = 0; j < std::ssize(plan.hyperparameters); ++j)
    out.hyper[j] = plan.hyperparameters[j].prior.constrain(state.free[j]);
  plan.own.constrain(state.free, out.hyper);
  out.latent.resize(plan.n_latent);
  for (const auto& block : blocks) {  // the last block's shared values are the current ones
    for (const auto& member : block.state.block.members) {
      double* values = out.latent.data() + member.first_latent;
      if (member.term->has_allocation()) {
        for (int unit = 0; unit < std::ssize(member.positions); ++unit)
          values[unit] = block.reallocation->unit_effect(unit);
      } else {
        for (const int position : member.positions) *values++ = member.unit * block.state.x[position];
      }
    }
  }
}

void MixedChain::set_state(const MixedState& in) {
  const Plan& plan = state.plan;
  for (int j = 0; j < std::ssize(plan.hyperparameters); ++j)
    state.free[j] = plan.hyperparameters[j].prior.unconstrain(in.hyper[j]);
  plan.own.unconstrain(in.hyper, state.free);
  for (auto& block : blocks) {
    for (const auto& member : block.state.block.members) {
      const double* values = in.latent.data() + member.first_latent;
      if (member.term->has_allocation()) {
        block.reallocation->set_unit_effects({values, member.positions.size()});
      } else {
        for (const int position : member.positions) block.state.x[position] = *values++ / member.unit;
      }
    }
  }
  refresh();
}

void MixedChain::resume(const MixedState& from, std::span<const double> tuning) {
  Archive::unpack(tuning, state.tuning);
  set_state(from);
  for_each_block([](BlockSampler& block) {
    for (int k = 0; block.reallocation && k < kSettings.warmup.allocation_updates; ++k)
      block.reallocation->update(true);
  });
}

void MixedChain::refresh() {
  shared_ = blocks.back().state.shared();
  state.eta = state.response.offset();
  for (auto& block : blocks) {
    block.state.rows.centre = state.eta;
    if (&block != &blocks.back()) block.state.shared().setZero();  // they count once
    block.state.rows.predict(block.state.x, 1, block.state.rows.centre, state.eta);
    if (block.state.tuning.origin.size() > 0) block.state.find_centre();
    block.surrogate.posterior.invalidate(true);
  }
}

double MixedChain::level_at_means(const MixedState& at) const {
  double level = 0;
  for (const auto& member : blocks.front().state.block.members)
    level += member.means.dot(at.latent.segment(member.first_latent, member.means.size()));
  return level;
}

void MixedChain::report(MixedState& out, double* parameters) const {
  read_state(out);
  for (const auto& [term, first_hyper, first_latent, n_summaries] : state.plan.terms) {
    const TermStructure& structure = term->structure();
    const std::span summaries(parameters, n_summaries), effects(parameters + n_summaries, term->n_effects());
    term->report({out.hyper.data() + first_hyper, structure.hyperparameters.size()},
                 {out.latent.data() + first_latent, static_cast<std::size_t>(structure.size())}, summaries,
                 effects);
    for (const auto& block : blocks) {
      if (block.reallocation && block.reallocation->member().term == term)
        block.reallocation->allocation().report(summaries);
    }
    parameters += summaries.size() + effects.size();
  }
  const double level = level_at_means(out);
  for (const double own : out.hyper.tail(state.plan.own.size())) *parameters++ = own + level;
}

WarmupReport MixedChain::warmup_report() const {
  WarmupReport report{{}, state.tuning.sweeps_per_step};
  for (const auto& block : blocks) report.blocks.push_back(block.report());
  return report;
}

}  // namespace gibbous
