#include "gibbous/core/instruction_set.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace gibbous {
namespace {

InstructionSet widest_supported() {
#ifdef GIBBOUS_X86_KERNELS
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return InstructionSet::baseline;
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl");
  return wide ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

InstructionSet widest_allowed() {
  const char* cap = std::getenv("GIBBOUS_SIMD");
  if (cap == nullptr || *cap == '\0') return InstructionSet::avx512;
  for (const auto set : {InstructionSet::baseline, InstructionSet::avx2, InstructionSet::avx512}) {
    if (to_string(set) == cap) return set;
  }
  throw std::invalid_argument("GIBBOUS_SIMD must be baseline, avx2 or avx512, not " + std::string(cap));
}

}  // namespace

InstructionSet instruction_set() {
  static const InstructionSet chosen = std::min(widest_supported(), widest_allowed());
  return chosen;
}

std::string_view to_string(InstructionSet set) {
  constexpr std::string_view names[] = {"baseline", "avx2", "avx512"};
  return names[static_cast<int>(set)];
}

}  // namespace gibbous
