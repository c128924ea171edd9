#pragma once

#include <string_view>

namespace gibbous {

enum class InstructionSet { baseline, avx2, avx512 };

/// The widest set that the processor runs, capped by the environment variable GIBBOUS_SIMD
/// ("baseline", "avx2" or "avx512"). It is chosen once per process.
InstructionSet instruction_set();

std::string_view to_string(InstructionSet set);

}  // namespace gibbous
