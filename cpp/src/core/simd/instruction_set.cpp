#include "gibbous/core/instruction_set.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

#ifdef GIBBOUS_X86_KERNELS
#include <cpuid.h>
#endif

namespace gibbous {
namespace {

InstructionSet widest_supported() {
#ifdef GIBBOUS_X86_KERNELS
  // Not __builtin_cpu_supports, which in Zig's runtime library always says no.
  const auto has = [](unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; };
  unsigned basic = 0, extended = 0, saved = 0, unused = 0;
  __get_cpuid(1, &unused, &unused, &basic, &unused);
  __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
  if (!has(basic, bit_OSXSAVE | bit_AVX | bit_FMA)) return InstructionSet::baseline;
  // The system must also save the wide registers when it switches threads.
  constexpr unsigned kYmmState = 0x6, kZmmState = 0xe0;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(unused) : "c"(0));
  if (!has(extended, bit_AVX2) || !has(saved, kYmmState)) return InstructionSet::baseline;
  const bool wide = has(extended, bit_AVX512F | bit_AVX512DQ | bit_AVX512VL) && has(saved, kZmmState);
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
