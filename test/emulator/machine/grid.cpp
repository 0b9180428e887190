#include "test/emulator/machine/grid.hpp"

namespace ballast::emulator {
namespace {

// A warp runs for a random number of instructions up to this, unless it waits or yields first.
constexpr u64 longest_slice = 512;

// A block runs for up to 2^k slices at a stretch, with k random up to this. Short stints interleave
// blocks finely. Long ones, which take most of the time, keep registers in the host's cache.
constexpr u64 longest_stint_log2 = 12;

// Spinning warps sleep until nothing else can run, or for this many slices.
constexpr u64 slices_between_wakeups = 1 << 15;

// In a cooperative launch, one in this many warps that leave a block barrier is held back until
// the rest of the grid can go no further. That shows a block signalling before all its warps are
// done. Each round of it wakes every spinner, so a launch has only so many.
constexpr u64 straggler_odds = 16;
constexpr u64 most_straggler_rounds = 256;

// Enough for a loop that gives up by itself after a sensible number of tries.
constexpr u64 vain_polls_in_a_deadlock = 1 << 21;

template <class T>
T* take_any(std::vector<T*>& choices, random_source& random) {
  std::swap(choices[random.below(choices.size())], choices.back());
  T* taken = choices.back();
  choices.pop_back();
  return taken;
}

}  // namespace

grid::grid(launch_config launch, global_memory& device_memory, u32 launch_number, u64 seed)
    : config(std::move(launch)),
      memory(device_memory),
      number(launch_number),
      random(seed),
      fragment_layout(seed),
      shared_regions(config.code->shared_regions) {
  shared_regions[dynamic_shared_region].offset = config.code->shared_storage_bytes;
  shared_regions[dynamic_shared_region].size = config.dynamic_shared_bytes;
}

work_counts grid::run() {
  const u64 resident =
      std::min(volume(config.grid_size), static_cast<u64>(config.sm_count) * config.blocks_per_sm);
  for (u64 slot = 0; slot < resident; ++slot) {
    dispatch(slots_.emplace_back(*this, static_cast<int>(slot % config.sm_count)));
  }
  for (u64 slices = 0; !scheduled_.empty() || !spinning_.empty() || !stragglers_.empty();) {
    if (scheduled_.empty() || slices > slices_between_wakeups) {
      const bool spinners_may_pass = scheduled_.empty() && !spinning_.empty() && vain_wakeups_ == 0;
      if (!spinners_may_pass) {
        release_stragglers();
      }
      wake_spinners();
      slices = 0;
    }
    slices += run_stint(*take_any(scheduled_, random));
  }
  check_for_deadlock();
  return counts_;
}

/// Blocks start in rising order, which CUB's decoupled look-back relies on.
void grid::dispatch(block& slot) {
  slot.start(next_block_++);
  for (warp& w : slot.warps) {
    make_runnable(w);
  }
}

/// Returns the number of slices that it ran.
u64 grid::run_stint(block& slot) {
  const u64 longest = u64{1} << random.below(longest_stint_log2 + 1);
  u64 slices = 0;
  for (; slices < longest && !slot.runnable.empty(); ++slices) {
    run_slice(*take_any(slot.runnable, random));
  }
  slot.is_scheduled = !slot.runnable.empty();
  if (slot.is_scheduled) {
    scheduled_.push_back(&slot);
  }
  return slices;
}

void grid::run_slice(warp& w) {
  w.state = w.run(1 + static_cast<int>(random.below(longest_slice)));
  switch (w.state) {
    case warp::status::runnable: make_runnable(w); break;
    case warp::status::spinning: spinning_.push_back(&w); break;
    case warp::status::blocked: break;
    case warp::status::finished:
      counts_.add(w.counts);
      note_new_global_access();
      if (--w.parent.unretired_warps == 0 && next_block_ < volume(config.grid_size)) {
        dispatch(w.parent);
      }
      break;
  }
}

void grid::wake(warp& w) {
  if (w.state != warp::status::blocked) {
    return;
  }
  if (config.grid_workspace != 0 && straggler_rounds_ < most_straggler_rounds &&
      random.below(straggler_odds) == 0) {
    w.state = warp::status::runnable;
    stragglers_.push_back(&w);
  } else {
    make_runnable(w);
  }
}

void grid::release_stragglers() {
  straggler_rounds_ += stragglers_.empty() ? 0 : 1;
  for (warp* w : stragglers_) {
    make_runnable(*w);
  }
  stragglers_.clear();
}

void grid::wake_spinners() {
  if (scheduled_.empty()) {
    vain_wakeups_ += spinning_.size();
    if (vain_wakeups_ > vain_polls_in_a_deadlock) {
      spinning_.front()->fail_deadlocked();
    }
  }
  for (warp* w : spinning_) {
    make_runnable(*w);
  }
  spinning_.clear();
}

void grid::check_for_deadlock() {
  for (const block& slot : slots_) {
    for (const warp& w : slot.warps) {
      if (w.state == warp::status::blocked) {
        w.fail_deadlocked();
      }
    }
  }
}

void grid::note_repeated_read(const warp& w, int lane) {
  if (++repeated_reads_ > vain_polls_in_a_deadlock) {
    w.fail(lane, "deadlock: reading a flag again and again while global memory stays the same");
  }
}

void grid::count_atomic(u64 address) {
  ++counts_.global_atomics;
  counts_.hottest_atomic = std::max(counts_.hottest_atomic, ++atomics_by_address_[address]);
}

}  // namespace ballast::emulator
