// A task of a narrow subproblem: selects the rows that have its pivot, and counts their items.
//
// Items in every row are set aside. The most frequent of the rest go through the lattice, and each
// other one becomes a task that may extend by the items more frequent than itself. No bit ever
// moves: that order lives in the tasks' masks.

#pragma once

#include <ballast/fpgrowth/lattice.cuh>

namespace ballast::detail::fp {

template <class Policy, int Threads>
class narrow_miner {
  using team = fp::team<Threads>;
  using bench_type = workbench<Policy, Threads>;
  using rows_type = mask_rows<Policy, Threads>;
  using lattice_type = lattice<Policy, Threads>;

  /// The arrays of its allocation.
  enum piece : std::uint8_t { record, tasks, masks, weights, members, sorted_members, families };

public:
  __device__ narrow_miner(const round& current, bench_type& bench, const task& given)
      : round_(current),
        bench_(bench),
        parent_(*given.parent),
        branch_(given.narrow),
        support_(given.support) {}

  /// Adds this thread's part of what the task finds to `found`. Returns false if there was no room.
  __device__ bool run(extent& found) {
    if (asked().kind == itemset_kind::maximal) {
      look_ahead();
    }
    const rows_type rows(parent_, branch_.pivots);
    const unsigned row_count = classify_items(rows);
    stem_ = extend(parent_.stem, __popcll(branch_.pivots), __popcll(perfect_), asked());
    // A perfect item that may not extend is in every closed itemset below; its own task finds them.
    if ((perfect_ & ~branch_.extensions) != 0 || stem_.required > asked().max_length) {
      return true;
    }
    if (stem_.required == asked().max_length) {
      branch_.extensions = 0;
    }
    choose_lattice();

    const lattice_type cells(bench_, __popcll(in_lattice_));
    unsigned own_families = 0;
    extent own{};
    if (asked().kind != itemset_kind::maximal || kept_ == 0) {
      cells.count(rows, support_);
      own = measure(cells, own_families);
    }
    const bool lists = asked().lists && team::any(own_families > 0);
    if (branches() == 0 && !lists) {
      found = found + own;
      return true;
    }
    const auto [before, total] = team::sum(lists ? own_families : 0, bench_.sums);
    if (!allocate(branches() != 0 ? row_count : 0, total)) {
      return false;
    }
    found = found + own;
    if (asked().lists) {
      name_members(lists);
    }
    if (lists) {
      publish_families(cells, before, total);
    }
    publish_subproblem(rows, row_count);
    return true;
  }

private:
  __device__ const query& asked() const { return round_.query; }
  __device__ item_mask branches() const { return kept_ & branch_.extensions & ~in_lattice_; }
  __device__ unsigned member_count() const { return stem_.size() + __popcll(in_lattice_); }

  __device__ static unsigned count_below(item_mask items, unsigned item) {
    return __popcll(items & ((item_mask{1} << item) - 1));
  }

  /// The items for which `test(item)` holds. Every warp of the team works this out for itself.
  template <class Test>
  __device__ static item_mask items_where(Test test) {
    const unsigned lane = lane_index();
    const item_mask low = __ballot_sync(whole_warp, test(lane) ? 1 : 0);
    const item_mask high = __ballot_sync(whole_warp, test(lane + 32) ? 1 : 0);
    return high << 32 | low;
  }

  /// Calls `body(item, its index among items)`, spread over the team.
  template <class Body>
  __device__ static void for_items(item_mask items, Body body) {
    team::for_each(items >> 32 != 0 ? 64 : 32, [&](unsigned item) {
      if ((items >> item & 1) != 0) {
        body(item, count_below(items, item));
      }
    });
  }

  /// If all the extensions together are frequent, no smaller choice of them is maximal.
  __device__ void look_ahead() {
    const item_mask all = branch_.pivots | branch_.extensions;
    unsigned own = 0;
    rows_type(parent_, all).for_each([&](item_mask /*mask*/, unsigned weight) { own += weight; });
    const unsigned together = team::sum(own, bench_.sums).total;
    if (together >= asked().min_count) {
      branch_ = {all, 0};
      support_ = together;
    }
  }

  /// Finds the kept and the perfect items, and returns the number of rows.
  __device__ unsigned classify_items(const rows_type& rows) {
    const bool is_full = parent_.stem.required + __popcll(branch_.pivots) == asked().max_length;
    const item_mask extensions = is_full ? 0 : branch_.extensions;
    const item_mask watched = asked().whole_rows() ? parent_.items & ~branch_.pivots : extensions;
    if (watched == 0) {
      return 0;
    }
    const unsigned row_count = rows.count_supports(watched, bench_);
    const unsigned* const supports = bench_.supports;
    perfect_ = watched & items_where([&](unsigned item) { return supports[item] == support_; });
    kept_ = watched & ~perfect_ &
            items_where([&](unsigned item) { return supports[item] >= asked().min_count; });
    return row_count;
  }

  /// The extensions that are more frequent than `item`, or as frequent and lower.
  __device__ item_mask ahead_of(unsigned item) const {
    const unsigned own = bench_.supports[item];
    return kept_ & branch_.extensions & items_where([&](unsigned other) {
             return bench_.supports[other] + (other < item ? 1 : 0) > own;
           });
  }

  /// The lattice cannot tell which itemsets are closed, so those go one at a time.
  __device__ void choose_lattice() {
    in_lattice_ = asked().whole_rows() ? 0 : kept_;
    const unsigned lane = lane_index();
    while (__popcll(in_lattice_) > Policy::lattice_items) {
      const auto support_of = [&](unsigned item) {
        return (in_lattice_ >> item & 1) != 0 ? bench_.supports[item] : ~0U;
      };
      const unsigned least = warp_min(min(support_of(lane), support_of(lane + 32)));
      const item_mask rarest =
          items_where([&](unsigned item) { return support_of(item) == least; });
      in_lattice_ ^= item_mask{1} << (63 - __clzll(static_cast<long long>(rarest)));
    }
    for_items(in_lattice_, [&](unsigned item, unsigned bit) { bench_.lattice_items[bit] = item; });
  }

  /// Calls `body(cell, support)` for this thread's families.
  template <class Body>
  __device__ void for_each_family(const lattice_type& cells, Body body) const {
    cells.for_each_reported(asked(), [&](unsigned cell, unsigned support) {
      if (stem_.required + __popc(cell) <= asked().max_length) {
        body(cell, support);
      }
    });
  }

  __device__ extent measure(const lattice_type& cells, unsigned& family_count) const {
    const unsigned max_length = asked().max_length;
    if (!asked().counts_items && member_count() <= max_length && stem_.optional < 32) {
      // The usual case: every family has the same size, and no product can overflow.
      family_count = cells.count_reported(asked());
      return {std::uint64_t{family_count} << stem_.optional, 0, 0};
    }
    extent own{};
    for_each_family(cells, [&](unsigned cell, unsigned /*support*/) {
      own = own + family_extent(stem_.required + __popc(cell), stem_.optional, max_length);
      ++family_count;
    });
    return own;
  }

  __device__ bool allocate(unsigned row_count, unsigned family_count) {
    if (!bench_.allocate(round_.arena, sizeof(subproblem), sizeof(task) * __popcll(branches()),
                         sizeof(item_mask) * row_count, sizeof(unsigned) * row_count,
                         asked().lists ? sizeof(member) * member_count() : 0,
                         family_count > 0 ? sizeof(member) * member_count() : 0,
                         sizeof(family) * family_count)) {
      return false;
    }
    stem_.members = bench_.template piece<member>(members);
    return true;
  }

  /// Lists the stem's members and then the lattice's, and copies them in order of id if `sorted`.
  __device__ void name_members(bool sorted) const {
    bench_type::inherit(parent_.stem, stem_);
    member* next = stem_.members + parent_.stem.size();
    const auto append = [&](item_mask items, auto role_of) {
      for_items(items,
                [&](unsigned item, unsigned i) { next[i] = {parent_.ids[item], role_of(i)}; });
      next += __popcll(items);
    };
    append(branch_.pivots, [](unsigned /*i*/) { return member::required; });
    append(perfect_, [&](unsigned /*i*/) { return perfect_role(asked()); });
    append(in_lattice_, [](unsigned bit) { return static_cast<int>(bit); });
    team::sync();
    team::for_each(sorted ? member_count() : 0, [&](unsigned i) {
      const member own = stem_.members[i];
      unsigned place = 0;
      for (const member* other = stem_.members; other != next; ++other) {
        place += other->id < own.id ? 1 : 0;
      }
      bench_.template piece<member>(sorted_members)[place] = own;
    });
  }

  __device__ void publish_families(const lattice_type& cells, unsigned next, unsigned count) const {
    unsigned* const list = round_.families + bench_.announce([&] {
      return device_atomic(round_.counters->families).fetch_add(count, cuda::memory_order_relaxed);
    });
    for_each_family(cells, [&](unsigned cell, unsigned support) {
      family& place = bench_.template piece<family>(families)[next];
      place = {bench_.template piece<subproblem>(record), cell, support};
      list[next++] = round_.handle_of(&place);
    });
    team::sync();
  }

  __device__ void publish_subproblem(const rows_type& rows, unsigned row_count) const {
    auto* const result = bench_.template piece<subproblem>(record);
    auto* const new_masks = bench_.template piece<item_mask>(masks);
    auto* const new_weights = bench_.template piece<unsigned>(weights);
    if (team::leads()) {
      *result = {stem_,
                 parent_.ids,
                 bench_.template piece<member>(sorted_members),
                 member_count(),
                 0,
                 nullptr,
                 kept_,
                 new_masks,
                 new_weights,
                 0};
    }
    if (branches() == 0) {
      return;
    }
    // Closedness asks only whether an item is in every row, but maximality asks for its support.
    const item_mask distinct =
        asked().kind == itemset_kind::closed ? kept_ & branch_.extensions : kept_;
    const unsigned merged =
        rows.merge(kept_, distinct, branches(), row_count, new_masks, new_weights, bench_);
    if (team::leads()) {
      result->rows = merged;
    }
    if (team::in_first_warp()) {
      publish_branches(result, merged > Policy::warp_rows ? for_block : for_warp);
    }
  }

  /// The warp works out the tasks one by one, and its lanes publish them together.
  __device__ void publish_branches(const subproblem* result, task_size size) const {
    task* place = bench_.template piece<task>(tasks) + lane_index();
    for (item_mask left = branches(); left != 0; place += warp_threads) {
      task own{result, 0, false, {}};
      for (int lane = 0; lane < warp_threads && left != 0; ++lane, left &= left - 1) {
        const int item = __ffsll(static_cast<long long>(left)) - 1;
        const item_mask extensions = ahead_of(item);
        if (lane == lane_index()) {
          own.support = bench_.supports[item];
          own.narrow = {item_mask{1} << item, extensions};
        }
      }
      if (own.support != 0) {
        *place = own;
        round_.publish(*place, size);
      }
    }
  }

  const round& round_;
  bench_type& bench_;
  const subproblem& parent_;
  narrow_branch branch_;
  unsigned support_;
  stem stem_{};
  item_mask perfect_ = 0;
  item_mask kept_ = 0;  // frequent, but not in every row
  item_mask in_lattice_ = 0;
};

}  // namespace ballast::detail::fp
