// Run-time choice among the copies of a *.simd.cpp file.
//
// A kernel header defines a struct of function pointers and calls GIBBOUS_DECLARE_KERNELS(Table, name) in
// namespace gibbous. Its *.simd.cpp file defines `const Table name` in namespace gibbous::GIBBOUS_ISA, and
// other code calls `name().kernel(...)`. Kernels take plain pointers and use no standard or Eigen templates:
// the linker merges inline functions across copies, and would put wide instructions on the baseline path.
#pragma once

#define GIBBOUS_DECLARE_COPY(isa, Table, name) \
  namespace isa {                              \
  extern const Table name;                     \
  }

#if defined(GIBBOUS_ISA)

#define GIBBOUS_DECLARE_KERNELS(Table, name) GIBBOUS_DECLARE_COPY(GIBBOUS_ISA, Table, name)

#elif defined(GIBBOUS_X86_KERNELS)

#include "gibbous/core/instruction_set.hpp"

#define GIBBOUS_DECLARE_KERNELS(Table, name)                                                \
  GIBBOUS_DECLARE_COPY(baseline, Table, name)                                               \
  GIBBOUS_DECLARE_COPY(avx2, Table, name)                                                   \
  GIBBOUS_DECLARE_COPY(avx512, Table, name)                                                 \
  inline const Table& name() {                                                              \
    static constexpr const Table* copies[] = {&baseline::name, &avx2::name, &avx512::name}; \
    static const Table& chosen = *copies[static_cast<int>(instruction_set())];              \
    return chosen;                                                                          \
  }

#else

#define GIBBOUS_DECLARE_KERNELS(Table, name)  \
  GIBBOUS_DECLARE_COPY(baseline, Table, name) \
  inline const Table& name() { return baseline::name; }

#endif

namespace gibbous {

/// The most doubles in a vector under any instruction set.
inline constexpr int kMaxLanes = 8;

#ifndef GIBBOUS_ISA
/// `count` rounded up to whole vectors under every instruction set.
template <class Integer>
constexpr Integer padded(Integer count) {
  return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes;
}
#endif

}  // namespace gibbous
