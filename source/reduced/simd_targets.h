#pragma once

// Included before Highway. The kernels keep vectors in arrays, which vectors of scalable length do
// not allow; the oldest x86 targets would only cost build time.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

// A tile's accumulators stay in registers only if the loops over them are unrolled.
#define ERSATZ_UNROLLED_FOR _Pragma("GCC unroll 16") for
