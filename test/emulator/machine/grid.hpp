// One launch: dispatches blocks, and schedules the resident warps until all have finished.

#pragma once

#include "test/emulator/machine/block.hpp"

#include <unordered_map>

namespace ballast::emulator {

struct launch_config {
  const kernel* code = nullptr;
  extent grid_size{};
  extent block_size{};
  u32 dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;
  int sm_count = 0;
  int blocks_per_sm = 0;
  bool checks_races = true;
  u64 grid_workspace = 0;  ///< Where a cooperative launch keeps its barrier, else 0.
};

class grid {
public:
  grid(launch_config launch, global_memory& device_memory, u32 launch_number, u64 seed);

  work_counts run();

  /// Lets a blocked warp go on, though perhaps only after all others.
  void wake(warp& w);

  void note_progress() { vain_wakeups_ = 0; }

  /// Catches waits that are too involved to be seen as spins, such as a loop around a barrier:
  /// the whole grid does nothing in global memory but read the same flags again and again.
  void note_repeated_read(const warp& w, int lane);
  void note_new_global_access() { repeated_reads_ = 0; }

  /// Counts a warp's atomic instruction on one address.
  void count_atomic(u64 address);

  /// Stands in for the GPU's clocks. It only promises to rise.
  u64 tick() { return clock_ += 64; }

  launch_config config;
  global_memory& memory;
  const u32 number;
  random_source random;
  const u64 fragment_layout;  ///< Decides which lane holds which element of a wmma fragment.
  std::vector<shared_region> shared_regions;

private:
  void make_runnable(warp& w) {
    w.state = warp::status::runnable;
    w.parent.runnable.push_back(&w);
    if (!std::exchange(w.parent.is_scheduled, true)) {
      scheduled_.push_back(&w.parent);
    }
  }

  void dispatch(block& slot);
  u64 run_stint(block& slot);
  void run_slice(warp& w);
  void release_stragglers();
  void wake_spinners();
  void check_for_deadlock();

  std::deque<block> slots_;
  u64 next_block_ = 0;
  std::vector<block*> scheduled_;  ///< The blocks that have a runnable warp.
  std::vector<warp*> spinning_;
  std::vector<warp*> stragglers_;
  u64 straggler_rounds_ = 0;
  u64 vain_wakeups_ = 0;
  u64 repeated_reads_ = 0;
  u64 clock_ = 0;
  std::unordered_map<u64, u64> atomics_by_address_;
  work_counts counts_;
};

}  // namespace ballast::emulator
