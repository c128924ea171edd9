#pragma once

#include <sstream>
#include <stdexcept>

namespace gibbous {

/// Throws std::invalid_argument, with the parts streamed into its message, unless `holds`.
template <class... Parts>
void require(bool holds, const Parts&... parts) {
  if (holds) [[likely]] {
    return;
  }
  std::ostringstream message;
  message.precision(12);
  (message << ... << parts);
  throw std::invalid_argument(message.str());
}

}  // namespace gibbous
