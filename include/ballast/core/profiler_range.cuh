// Names a call on a profiler's timeline. With no profiler attached, that costs a null check.
//
// As in CUB, ranges are left out where NVTX is not installed, since toolkits ship it apart, and if
// NVTX_DISABLE is defined.

#pragma once

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

namespace ballast::detail {

class profiler_range {
public:
  explicit profiler_range(const char* name) { nvtxRangePushA(name); }
  profiler_range(const profiler_range&) = delete;
  profiler_range& operator=(const profiler_range&) = delete;
  ~profiler_range() { nvtxRangePop(); }
};

}  // namespace ballast::detail

/// A range named ballast::NAME, to the end of the scope.
#define BALLAST_RANGE(name) const ::ballast::detail::profiler_range ballast_range("ballast::" #name)
#else
#define BALLAST_RANGE(name) static_cast<void>(0)
#endif
