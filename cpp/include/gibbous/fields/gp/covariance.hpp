#pragma once

namespace gibbous {

/// The Matern correlation of smoothness nu, in u = sqrt(2 nu) distance / range: exp(-u) at nu = 1/2,
/// (1 + u) exp(-u) at 3/2, (1 + u + u^2 / 3) exp(-u) at 5/2, and u K1(u) at 1.
enum class Covariance { exponential, matern32, matern52, matern1 };

/// Each site's variance is sigma^2 (1 + kNugget), so that sites which nearly coincide can be factorised.
inline constexpr double kNugget = 1e-8;

/// The most neighbours that a site may have.
inline constexpr int kMostNeighbours = 500;

}  // namespace gibbous
