// The passes of a narrow task over its parent's (bit mask, weight) rows.

#pragma once

#include <ballast/fpgrowth/workbench.cuh>

namespace ballast::detail::fp {

/// Transposes a 32 by 32 matrix of bits, of which each lane holds a row.
__device__ inline unsigned transpose_bits(unsigned row, unsigned lane) {
  unsigned low_halves = 0x0000ffff;
#pragma unroll
  for (unsigned width = 16; width > 0; width /= 2, low_halves ^= low_halves << width) {
    const bool is_upper = (lane & width) != 0;
    const unsigned other = __shfl_xor_sync(whole_warp, row, static_cast<int>(width));
    const unsigned moved = __funnelshift_l(other, other, is_upper ? 32 - width : width);
    const unsigned stays = is_upper ? ~low_halves : low_halves;
    row = (row & stays) | (moved & ~stays);
  }
  return row;
}

/// The rows of a subproblem that hold all of some pivots.
template <class Policy, int Threads>
class mask_rows {
  using team = fp::team<Threads>;
  using bench_type = workbench<Policy, Threads>;

public:
  __device__ mask_rows(const subproblem& parent, item_mask pivots)
      : masks_(parent.masks), weights_(parent.weights), count_(parent.rows), pivots_(pivots) {}

  /// Calls `body(mask, weight)` for each.
  template <class Body>
  __device__ void for_each(Body body) const {
    for_each_in_step([&](item_mask mask, unsigned weight) {
      if (weight != 0) {
        body(mask, weight);
      }
    });
  }

  /// Puts the support of each of `items` in `bench.supports`, and returns the number of rows.
  ///
  /// A warp transposes 32 rows, so that each lane has an item's column. The column is then weighed
  /// against one bit of all 32 weights at a time. The cost is the same for 1 item as for 32.
  __device__ unsigned count_supports(item_mask items, bench_type& bench) const {
    const unsigned lane = lane_index();
    const bool has_high_items = items >> 32 != 0;
    unsigned low_support = 0;
    unsigned high_support = 0;
    unsigned rows = 0;
    for_each_in_step([&](item_mask mask, unsigned weight) {
      rows += weight != 0 ? 1 : 0;
      low_support += weigh(transpose_bits(static_cast<unsigned>(mask), lane), weight);
      if (has_high_items) {
        high_support += weigh(transpose_bits(static_cast<unsigned>(mask >> 32), lane), weight);
      }
    });
    if constexpr (team::is_warp) {
      bench.supports[lane] = low_support;
      bench.supports[lane + 32] = high_support;
    } else {
      team::for_each(64, [&](unsigned item) { bench.supports[item] = 0; });
      team::sync();
      atomicAdd(&bench.supports[lane], low_support);
      atomicAdd(&bench.supports[lane + 32], high_support);
    }
    team::sync();
    return team::sum(rows, bench.sums).total;
  }

  /// Writes the `kept` items of the rows that have any of `needed`, and returns how many there are.
  ///
  /// Rows that agree on `distinct` become one, with the other items that they all have. They meet
  /// in a hash table on chip; one that finds no slot there is written as it is.
  __device__ unsigned merge(item_mask kept, item_mask distinct, item_mask needed, unsigned rows,
                            item_mask* masks, unsigned* weights, bench_type& bench) const {
    auto& table = bench.merged;
    const unsigned slots = min(rows + rows / 2, bench_type::row_slots);
    const auto write = [&](item_mask mask, unsigned weight) {
      const unsigned place = atomicAdd(&bench.cursor, 1);
      masks[place] = mask;
      weights[place] = weight;
    };
    team::for_each(slots, [&](unsigned slot) {
      table.masks[slot] = 0;
      table.weights[slot] = 0;
    });
    team::sync();
    for_each([&](item_mask mask, unsigned weight) {
      if ((mask & needed) != 0 && !insert(table, slots, mask & kept, distinct, weight)) {
        write(mask & kept, weight);
      }
    });
    team::sync();
    team::for_each(slots, [&](unsigned slot) {
      if (table.masks[slot] != 0) {
        write(table.masks[slot], table.weights[slot]);
      }
    });
    team::sync();
    return bench.cursor;
  }

private:
  /// Calls `body(mask, weight)` in all lanes at once, with weight 0 in those that have no such row.
  /// The next rows are loaded meanwhile.
  template <class Body>
  __device__ void for_each_in_step(Body body) const {
    __builtin_assume(__isGlobal(masks_) != 0);
    __builtin_assume(__isGlobal(weights_) != 0);
    unsigned i = team::rank();
    item_mask next_mask = i < count_ ? masks_[i] : 0;
    unsigned next_weight = i < count_ ? weights_[i] : 0;
#pragma unroll 1
    while (i / warp_threads * warp_threads < count_) {
      const item_mask mask = next_mask;
      const unsigned weight = (mask & pivots_) == pivots_ ? next_weight : 0;
      i += Threads;
      next_mask = i < count_ ? masks_[i] : 0;
      next_weight = i < count_ ? weights_[i] : 0;
      body(mask, weight);
    }
  }

  /// The sum of the lanes' weights that `column` has bits for.
  __device__ static unsigned weigh(unsigned column, unsigned weight) {
    const auto plane = [&](int bit) -> unsigned {
      return __popc(column & __ballot_sync(whole_warp, static_cast<int>(weight & 1U << bit)))
             << bit;
    };
    unsigned sum = 0;
#pragma unroll 1
    for (int shift = 0; __any_sync(whole_warp, static_cast<int>(weight)) != 0; shift += 4) {
      sum += (plane(0) + plane(1) + plane(2) + plane(3)) << shift;
      weight >>= 4;
    }
    return sum;
  }

  __device__ static bool insert(typename bench_type::row_table& table, unsigned slots,
                                item_mask mask, item_mask distinct, unsigned weight) {
    constexpr int max_probes = 4;  // the whole warp waits for its unluckiest lane
    unsigned slot = home_slot(mask & distinct, slots);
#pragma unroll 1
    for (int probe = 0; probe < max_probes; ++probe, slot = next_slot(slot, slots)) {
      const item_mask found = atomicCAS(&table.masks[slot], 0, mask);
      if (found == 0 || ((found ^ mask) & distinct) == 0) {
        if ((found & ~mask) != 0) {
          atomicAnd(&table.masks[slot], mask);
        }
        atomicAdd(&table.weights[slot], weight);
        return true;
      }
    }
    return false;
  }

  const item_mask* masks_;
  const unsigned* weights_;
  unsigned count_;
  item_mask pivots_;
};

}  // namespace ballast::detail::fp
