// The supports of all subsets of a few items at once, in place of the last levels of the search.
//
// A cell for each subset first gets the weight of the rows that have exactly those items. Then each
// item in turn adds the cells with it to the cells without it (Yates's algorithm). Every lane
// works, and no branch depends on the data.

#pragma once

#include <ballast/fpgrowth/mask_rows.cuh>

namespace ballast::detail::fp {

template <class Policy, int Threads>
class lattice {
  using team = fp::team<Threads>;

public:
  /// Over the first `items` of `bench.lattice_items`.
  __device__ lattice(workbench<Policy, Threads>& bench, int items)
      : bench_(bench), items_(items), quads_(1U << max(items - 2, 0)) {}

  /// `support` is the weight of all the rows.
  __device__ void count(const mask_rows<Policy, Threads>& rows, unsigned support) const {
    team::for_each(quads_, [&](unsigned quad) {
      bench_.cell_quads[quad] = {items_ == 0 ? support : 0, 0, 0, 0};
    });
    team::sync();
    if (items_ > 0) {
      add_rows(rows);
      add_supersets();
    }
  }

  /// How many of this thread's cells have a support that `asked` reports.
  __device__ unsigned count_reported(const query& asked) const {
    unsigned count = 0;
    team::for_each(quads_, [&](unsigned quad) {
      const uint4 supports = supports_of(quad);
      for (const unsigned support : {supports.x, supports.y, supports.z, supports.w}) {
        count += asked.reports(support) ? 1 : 0;
      }
    });
    return count;
  }

  /// Calls `body(cell, support)` for each of those cells.
  template <class Body>
  __device__ void for_each_reported(const query& asked, Body body) const {
    team::for_each(quads_, [&](unsigned quad) {
      uint4 left = supports_of(quad);
#pragma unroll 1
      for (unsigned cell = 4 * quad; cell < 4 * quad + 4; ++cell) {
        if (asked.reports(left.x)) {
          body(cell, left.x);
        }
        left = {left.y, left.z, left.w, 0};
      }
    });
  }

private:
  /// The two lowest items are added here, in registers. Cells past the last have support 0.
  __device__ uint4 supports_of(unsigned quad) const {
    const uint4 cells = bench_.cell_quads[quad];
    return {cells.x + cells.y + cells.z + cells.w, cells.y + cells.w, cells.z + cells.w, cells.w};
  }

  __device__ void add_rows(const mask_rows<Policy, Threads>& rows) const {
    unsigned items[Policy::lattice_items];
#pragma unroll
    for (int i = 0; i < Policy::lattice_items; ++i) {
      items[i] = i < items_ ? bench_.lattice_items[i] : 0;
    }
    rows.for_each([&](item_mask mask, unsigned weight) {
      unsigned cell = 0;
#pragma unroll
      for (int i = 0; i < Policy::lattice_items; ++i) {
        cell += (static_cast<unsigned>(mask >> items[i]) & 1) << i;
      }
      atomicAdd(&bench_.cells[cell & ((1U << items_) - 1)], weight);
    });
    team::sync();
  }

  __device__ static uint4 add(uint4 a, uint4 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z, a.w + b.w};
  }

  /// Two items a step, which halves the traffic, after one alone if their number is odd.
  __device__ void add_supersets() const {
    uint4* const quads = bench_.cell_quads;
    unsigned bit = quads_ / 2;
    if (items_ > 2 && items_ % 2 == 1) {
      team::for_each(bit,
                     [&](unsigned quad) { quads[quad] = add(quads[quad], quads[quad + bit]); });
      team::sync();
      bit /= 2;
    }
    for (bit /= 2; bit > 0; bit /= 4) {
      team::for_each(quads_ / 4, [&](unsigned i) {
        const unsigned neither = 4 * i - 3 * (i & (bit - 1));  // `i`, with two zeros at `bit`
        const unsigned low = neither + bit;
        const unsigned high = low + bit;
        const uint4 with_both = quads[high + bit];
        const uint4 only_low = quads[low];
        const uint4 with_high = add(quads[high], with_both);
        quads[neither] = add(add(quads[neither], only_low), with_high);
        quads[low] = add(only_low, with_both);
        quads[high] = with_high;
      });
      team::sync();
    }
  }

  workbench<Policy, Threads>& bench_;
  int items_;
  unsigned quads_;
};

}  // namespace ballast::detail::fp
