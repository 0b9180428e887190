#include "test/support/profiler.hpp"

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <utility>

namespace ballast::test {
namespace {

thread_local std::vector<std::string> open_ranges;
thread_local std::vector<std::string> closed_ranges;

int push(const char* name) {
  open_ranges.emplace_back(name);
  return static_cast<int>(open_ranges.size()) - 1;
}

int pop() {
  if (open_ranges.size() == 1) {
    closed_ranges.push_back(open_ranges.back());
  }
  open_ranges.pop_back();
  return static_cast<int>(open_ranges.size());
}

int attach(NvtxGetExportTableFunc_t export_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
  *table[NVTX_CBID_CORE_RangePushA] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE_RangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

}  // namespace

std::vector<std::string> take_ranges() { return std::exchange(closed_ranges, {}); }

}  // namespace ballast::test

// NOLINTNEXTLINE(readability-identifier-naming,misc-use-internal-linkage): NVTX looks for this name
NvtxInitializeInjectionNvtxFunc_t InitializeInjectionNvtx2_fnptr = ballast::test::attach;
