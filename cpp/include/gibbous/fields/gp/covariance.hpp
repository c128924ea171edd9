#pragma once

namespace gibbous {

/// The correlation at t = distance / range: exp(-t), (1 + u) exp(-u) with u = sqrt(3) t, or
/// (1 + u + u^2 / 3) exp(-u) with u = sqrt(5) t.
enum class Covariance { exponential, matern32, matern52 };

/// Each site's variance is sigma^2 (1 + kNugget), so that sites which nearly coincide can be factorised.
inline constexpr double kNugget = 1e-8;

/// The most neighbours that a site may have.
inline constexpr int kMostNeighbours = 500;

}  // namespace gibbous
