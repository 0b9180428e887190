// The miner's scratch memory: a stack that the host pushes and rewinds, within a budget.
//
// Mapping a large budget would take longer than a small job does. So unless the caller gave a
// workspace, the stack starts small, and moves to a larger block when a round runs short.

#pragma once

#include <ballast/core/scratch.cuh>

#include <cstddef>
#include <string>
#include <vector>

namespace ballast::detail::fp {

#pragma GCC visibility push(hidden)
class memory_stack {
public:
  /// A place in the stack. One in an earlier block stands for the start of the current block.
  struct mark {
    std::size_t block;
    std::size_t used;
  };

  explicit memory_stack(const env& where) : where_(where) {}
  memory_stack(const memory_stack&) = delete;
  memory_stack& operator=(const memory_stack&) = delete;

  ~memory_stack() {
    for (const span<std::byte> block : blocks_) {
      static_cast<void>(release_scratch(where_, block.size(), block.data()));
    }
  }

  /// Takes a first block of at least `needed` bytes, which the budget allows.
  status open(std::size_t needed, std::size_t budget) {
    unspent_ = budget;
    constexpr std::size_t first_room = std::size_t{24} << 20;
    return add_block(where_.workspace() ? unspent_ : min(unspent_, needed + first_room));
  }

  /// Moves to a larger block, if the budget and the device have one. The old ones stay valid.
  bool grow() {
    constexpr std::size_t factor = 8;  // three steps reach a gigabyte
    const std::size_t bytes = min(unspent_, factor * blocks_.back().size());
    if (bytes > free_bytes() && add_block(bytes).ok()) {
      return true;
    }
    unspent_ = 0;
    return false;
  }

  scratch_cursor cursor() const { return scratch_cursor(blocks_.back().data() + used_); }
  std::size_t free_bytes() const { return blocks_.back().size() - used_; }
  mark top() const { return {blocks_.size(), used_}; }
  void rewind(const mark& to) { used_ = to.block == blocks_.size() ? to.used : 0; }

  /// Keeps the first `bytes` of what a `cursor()` has handed out.
  void keep(std::size_t bytes) { used_ += bytes; }

  /// Calls `layout(cursor)`, and keeps what it takes. It may be called again after growing.
  template <class Layout>
  status push(Layout layout) {
    do {
      scratch_cursor next = cursor();
      layout(next);
      if (next.used() <= free_bytes()) {
        keep(next.used());
        return {};
      }
    } while (grow());
    return exhausted();
  }

  status exhausted() const {
    std::size_t bytes = 0;
    for (const span<std::byte> block : blocks_) {
      bytes += block.size();
    }
    return {status_code::out_of_memory, "the " + std::to_string(bytes) +
                                            " bytes of scratch memory cannot hold one path of the "
                                            "search; raise memory_budget"};
  }

private:
  status add_block(std::size_t bytes) {
    void* memory = nullptr;
    BALLAST_TRY(acquire_scratch(where_, bytes, memory));
    blocks_.emplace_back(static_cast<std::byte*>(memory), bytes);
    unspent_ -= bytes;
    used_ = 0;
    return {};
  }

  env where_;
  std::size_t unspent_ = 0;
  std::vector<span<std::byte>> blocks_;
  std::size_t used_ = 0;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
