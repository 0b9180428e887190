// The tests attach to NVTX as a profiler would, to see the ranges that calls push.

#pragma once

#include <string>
#include <vector>

namespace ballast::test {

/// The outermost ranges that this thread has pushed and popped since the last call.
std::vector<std::string> take_ranges();

}  // namespace ballast::test
