// Variates and distribution functions that several families share.
#pragma once

#include "gibbous/core/random.hpp"

namespace gibbous {

/// P(Y <= y) and P(Y > y). The smaller is accurate to about 1e-15 times the largest argument.
struct Tails {
  double at_most, above;

  Tails mirrored() const { return {above, at_most}; }
};

Tails normal_tails(double z);
/// Of a gamma variable of rate 1, at x.
Tails gamma_tails(double shape, double x);
/// Their logarithms, which do not underflow, and that of x times the density.
struct LogTails {
  double at_most, above, edge;
};
LogTails log_gamma_tails(double shape, double x);
/// Of a beta variable, at x; `rest` is 1 - x.
Tails beta_tails(double a, double b, double x, double rest);

/// Past 1e15, the mean itself.
double draw_poisson(double mean, Rng& rng);
double draw_binomial(double trials, double p, Rng& rng);
double draw_beta(double a, double b, Rng& rng);

/// Draws the Polya-Gamma weights of log likelihoods y psi - shape log(1 + e^psi), where psi = eta - shift.
void draw_logistic_weights(int n, const double* y, const double* shape, const double* eta, double shift,
                           VectorRng& rng, double* weight, double* linear);

}  // namespace gibbous
