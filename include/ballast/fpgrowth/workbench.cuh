// A team's shared memory, and the steps that wide and narrow tasks have in common.

#pragma once

#include <ballast/allocator/collectives.cuh>
#include <ballast/fpgrowth/round.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast::detail::fp {

/// How a wide task's items divide up.
struct census {
  unsigned kept;        // frequent, but not in every row
  unsigned extensions;  // those of them that come before the pivot
  unsigned perfect;     // in every row
  unsigned paths;       // the kept items' occurrences

  __device__ friend census operator+(const census& a, const census& b) {
    return {a.kept + b.kept, a.extensions + b.extensions, a.perfect + b.perfect, a.paths + b.paths};
  }
  __device__ friend census operator-(const census& a, const census& b) {
    return {a.kept - b.kept, a.extensions - b.extensions, a.perfect - b.perfect, a.paths - b.paths};
  }
};

/// The most arrays that a task allocates.
inline constexpr int max_pieces = 7;

template <class Policy, int Threads>
struct workbench {
  using team = fp::team<Threads>;

  static constexpr unsigned bytes = Policy::warp_bytes * (Threads / warp_threads);
  static constexpr unsigned tally_count = bytes / sizeof(item_tally);
  static constexpr unsigned row_slots = bytes / (sizeof(item_mask) + sizeof(unsigned));

  struct row_table {
    item_mask masks[row_slots];
    unsigned weights[row_slots];
  };

  union {  // one step's at a time
    item_tally tallies[tally_count];
    unsigned met[bytes / sizeof(unsigned)];
    uint4 cell_quads[bytes / sizeof(uint4)];
    unsigned cells[bytes / sizeof(unsigned)];
    row_table merged;
  };
  unsigned supports[64];
  unsigned lattice_items[Policy::lattice_items];
  void* pieces[max_pieces];
  unsigned cursor;
  unsigned announced;
  typename team::template sum_storage<census> census_sums;
  typename team::template sum_storage<unsigned> sums;

  /// Gives every thread the leader's `value()`.
  template <class Value>
  __device__ unsigned announce(Value value) {
    team::sync();
    if constexpr (team::is_warp) {
      return __shfl_sync(whole_warp, team::leads() ? value() : 0, 0);
    } else {
      if (team::leads()) {
        announced = value();
      }
      team::sync();
      return announced;
    }
  }

  /// Takes an array of each size, a lane each, in one collective allocation. Says if all fit.
  template <class... Bytes>
  __device__ bool allocate(const arena_ref& arena, Bytes... sizes) {
    static_assert(sizeof...(sizes) <= max_pieces);
    bool failed = false;
    if (team::in_first_warp()) {
      const int lane = lane_index();
      int owner = 0;
      std::uint64_t own = 0;
      ((own = lane == owner++ ? sizes : own), ...);
      __syncwarp();
      if (lane < owner) {
        pieces[lane] = typename Policy::allocator(arena).allocate(own);
        failed = pieces[lane] == nullptr;
      }
    }
    if (team::leads()) {
      cursor = 0;
    }
    team::sync();
    return !team::any(failed);
  }

  template <class T>
  __device__ T* piece(int index) const {
    return static_cast<T*>(pieces[index]);
  }

  /// Starts `child`'s members with those of `parent`.
  __device__ static void inherit(const stem& parent, const stem& child) {
    team::for_each(parent.size(), [&](unsigned i) { child.members[i] = parent.members[i]; });
  }
};

/// `parent` with more items. Only a search for all frequent itemsets may leave a perfect one out.
__device__ inline stem extend(const stem& parent, unsigned pivots, unsigned perfect,
                              const query& asked) {
  return asked.whole_rows() ? stem{parent.required + pivots + perfect, 0, nullptr}
                            : stem{parent.required + pivots, parent.optional + perfect, nullptr};
}

__device__ inline int perfect_role(const query& asked) {
  return asked.whole_rows() ? member::required : member::optional;
}

}  // namespace ballast::detail::fp
