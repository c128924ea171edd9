#pragma once

#include <sstream>
#include <stdexcept>

namespace gibbous {

/// Kept apart, so that a check costs its caller only a branch, and taking copies, so that messages of all
/// lengths share it.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void throw_invalid_argument(Parts... parts) {
  std::ostringstream message;
  message.precision(12);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

/// Throws std::invalid_argument, with the parts streamed into its message, unless `holds`.
template <class... Parts>
[[gnu::always_inline]] inline void require(bool holds, const Parts&... parts) {
  if (!holds) throw_invalid_argument(parts...);
}

}  // namespace gibbous
