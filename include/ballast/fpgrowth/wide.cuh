// A task of a wide subproblem: projects through the paths that the header table lists for its item.
//
// If many items stay frequent, the result is wide again, with a header table of its own. Otherwise
// its paths become bit masks. Either way, one narrow task carries on, and does the reporting.

#pragma once

#include <ballast/fpgrowth/ranking.cuh>
#include <ballast/fpgrowth/tallies.cuh>

namespace ballast::detail::fp {

template <class Policy, int Threads>
class wide_miner {
  using team = fp::team<Threads>;
  using bench_type = workbench<Policy, Threads>;

  /// The arrays of its allocation. A narrow result uses the two row arrays for masks and weights.
  enum piece : std::uint8_t { record, tasks, row_items, row_paths, members, ids };

public:
  __device__ wide_miner(const round& current, bench_type& bench, const task& given)
      : round_(current),
        bench_(bench),
        parent_(*given.parent),
        branch_(given.wide),
        support_(given.support),
        tallies_(current, bench, width()) {}

  /// Returns false if there was no room. Else `carry_on` is the narrow task, if one is needed.
  __device__ bool run(task*& carry_on) {
    carry_on = nullptr;
    do {
      tallies_.clear();
      tally_items();
    } while (asked().kind == itemset_kind::maximal && look_ahead());
    const bool fitted = project(carry_on);
    tallies_.release();
    return fitted;
  }

private:
  __device__ const query& asked() const { return round_.query; }

  __device__ static item_mask first_bits(unsigned count) {
    return count == 64 ? ~item_mask{0} : (item_mask{1} << count) - 1;
  }

  __device__ unsigned item_at(const path& row, unsigned i) const {
    return __ldg(parent_.path_items + row.begin + i);
  }

  /// The items that its paths may hold, or 0 if its itemset is too long to extend.
  __device__ unsigned width() const {
    if (asked().whole_rows()) {
      return parent_.width;
    }
    return parent_.stem.required + 1 == asked().max_length ? 0 : branch_.item;
  }

  __device__ void tally_items() const {
    team::for_each(width() == 0 ? 0 : branch_.path_count, [&](unsigned index) {
      const path row = branch_.paths[index];
      // Paths start alike, so lanes start at different places to spread their atomics.
      unsigned i = __umulhi(index << 27, row.length);
#pragma unroll 4
      for (unsigned step = 0; step < row.length; ++step, i = next_slot(i, row.length)) {
        tallies_.add(item_at(row, i), row.weight);
      }
    });
    team::sync();
  }

  /// If all the frequent extensions are frequent together, no smaller choice of them is maximal.
  /// The paths without them all then lose their weight for good, and the tallies must be taken
  /// again.
  __device__ bool look_ahead() {
    const auto extends = [&](unsigned item) {
      return item < branch_.item && tallies_[item].support >= asked().min_count ? 1U : 0U;
    };
    unsigned own = 0;
    tallies_.for_own_items([&](unsigned item) { own += extends(item); });
    const unsigned extensions = team::sum(own, bench_.sums).total;
    if (extensions <= few_extensions) {
      return false;
    }
    const auto weight_with_all = [&](const path& row) {
      unsigned held = 0;
#pragma unroll 1
      for (unsigned i = 0; i < row.length; ++i) {
        held += extends(item_at(row, i));
      }
      return held == extensions ? row.weight : 0;
    };
    own = 0;
    team::for_each(branch_.path_count,
                   [&](unsigned i) { own += weight_with_all(branch_.paths[i]); });
    const unsigned together = team::sum(own, bench_.sums).total;
    if (together < asked().min_count || together == support_) {
      return false;
    }
    team::for_each(branch_.path_count, [&](unsigned i) {
      branch_.paths[i].weight = weight_with_all(branch_.paths[i]);
    });
    support_ = together;
    tallies_.release();
    return true;
  }

  __device__ bool project(task*& carry_on) {
    bool disqualified = false;
    auto [before, total] = team::sum(take_census(disqualified), bench_.census_sums);
    subproblem result{extend(parent_.stem, 1, total.perfect, asked())};
    if (team::any(disqualified) || result.stem.required > asked().max_length) {
      return true;
    }
    if (result.stem.required == asked().max_length) {
      // No superset is wanted, and the census has already told whether any is frequent.
      if (asked().kind == itemset_kind::maximal && total.kept > 0) {
        return true;
      }
      total = {0, 0, total.perfect, 0};
    }
    const bool stays_wide = total.kept > Policy::mask_items;
    result.rows = stays_wide || total.kept == 0 ? 0 : branch_.path_count;
    if (!allocate(result, total, stays_wide)) {
      return false;
    }

    renumber_items(result, before, stays_wide);
    task rest{bench_.template piece<subproblem>(record), support_, false, {}};
    if (stays_wide) {
      write_paths(result, total);
      rest.narrow = {0, 0};
    } else {
      write_masks(result);
      result.items = first_bits(total.kept);
      rest.narrow = {0, first_bits(total.extensions)};
    }
    task* const place = bench_.template piece<task>(tasks) + (stays_wide ? total.extensions : 0);
    if (team::leads()) {
      *bench_.template piece<subproblem>(record) = result;
      *place = rest;
    }
    // An itemset that stays wide has frequent supersets, which its narrow task could not see.
    carry_on = stays_wide && asked().kind == itemset_kind::maximal ? nullptr : place;
    return true;
  }

  /// Calls `body(item, what it adds to a census)` for this thread's run of the items.
  template <class Body>
  __device__ void for_own_items(Body body) const {
    tallies_.for_own_items([&](unsigned item) {
      const item_tally tally = tallies_[item];
      const bool is_frequent = tally.support >= asked().min_count && item != branch_.item;
      const unsigned perfect = is_frequent && tally.support == support_ ? 1 : 0;
      const unsigned kept = is_frequent ? 1 - perfect : 0;
      body(item, census{kept, item < branch_.item ? kept : 0, perfect, kept * tally.paths});
    });
  }

  /// An item after the pivot that is in every row belongs to every closed itemset below. Those are
  /// found under that item instead.
  __device__ census take_census(bool& disqualified) const {
    census own{};
    for_own_items([&](unsigned item, const census& one) {
      own = own + one;
      disqualified = disqualified || (one.perfect != 0 && item > branch_.item);
    });
    return own;
  }

  __device__ bool allocate(subproblem& result, const census& total, bool stays_wide) {
    const std::size_t named = asked().lists ? 1 : 0;
    if (!bench_.allocate(
            round_.arena, sizeof(subproblem),
            sizeof(task) * (stays_wide ? total.extensions + 1 : 1),
            stays_wide ? sizeof(unsigned) * total.paths : sizeof(item_mask) * result.rows,
            stays_wide ? sizeof(path) * total.paths : sizeof(unsigned) * result.rows,
            named * sizeof(member) * result.stem.size(), named * sizeof(unsigned) * total.kept)) {
      return false;
    }
    result.stem.members = bench_.template piece<member>(members);
    result.ids = bench_.template piece<unsigned>(ids);
    result.width = total.kept;
    return true;
  }

  /// Turns each tally into the item's new number and the start of its header list, and publishes
  /// the tasks of a wide result.
  __device__ void renumber_items(const subproblem& result, census next, bool stays_wide) {
    member* const added = result.stem.members + parent_.stem.size();
    if (asked().lists) {
      bench_type::inherit(parent_.stem, result.stem);
      if (team::leads()) {
        added[0] = {parent_.ids[branch_.item], member::required};
      }
    }
    for_own_items([&](unsigned item, const census& one) {
      if (asked().lists && one.perfect != 0) {
        added[1 + next.perfect] = {parent_.ids[item], perfect_role(asked())};
      }
      if (asked().lists && one.kept != 0 && result.width != 0) {
        bench_.template piece<unsigned>(ids)[next.kept] = parent_.ids[item];
      }
      if (stays_wide && one.extensions != 0) {
        publish_branch(tallies_[item].support,
                       {bench_.template piece<path>(row_paths) + next.paths, one.paths, next.kept},
                       result.width);
      }
      tallies_[item] = {one.kept != 0 ? next.kept : no_item, next.paths};
      next = next + one;
    });
    team::sync();
  }

  __device__ void publish_branch(unsigned support, const wide_branch& branch,
                                 unsigned new_width) const {
    const bool fits_warp = (asked().whole_rows() ? new_width : branch.item) <=
                               workbench<Policy, warp_threads>::tally_count &&
                           branch.path_count <= Policy::warp_rows / typical_path_length;
    task& place = bench_.template piece<task>(tasks)[branch.item];
    place = {bench_.template piece<subproblem>(record), support, true, {branch}};
    round_.publish(place, fits_warp ? for_warp : for_block);
  }

  /// Calls `body(new number)` for each kept item of `row`, in order.
  template <class Body>
  __device__ void for_kept_items(const path& row, Body body) const {
#pragma unroll 2
    for (unsigned i = 0; i < row.length; ++i) {
      item_tally& tally = tallies_[item_at(row, i)];
      if (tally.support != no_item) {
        body(tally.support, tally.paths);
      }
    }
  }

  __device__ void write_paths(subproblem& result, const census& total) {
    auto* const items = bench_.template piece<unsigned>(row_items);
    auto* const lists = bench_.template piece<path>(row_paths);
    result.path_items = items;
    team::for_each(total.extensions == 0 ? 0 : branch_.path_count, [&](unsigned index) {
      const path row = branch_.paths[index];
      unsigned length = 0;
      for_kept_items(row, [&](unsigned /*item*/, unsigned& /*list_end*/) { ++length; });
      const unsigned begin = atomicAdd(&bench_.cursor, length);
      unsigned depth = 0;
      for_kept_items(row, [&](unsigned item, unsigned& list_end) {
        items[begin + depth] = item;
        lists[atomicAdd(&list_end, 1)] = {begin, asked().whole_rows() ? length : depth, row.weight};
        ++depth;
      });
    });
  }

  __device__ void write_masks(subproblem& result) {
    auto* const masks = bench_.template piece<item_mask>(row_items);
    auto* const weights = bench_.template piece<unsigned>(row_paths);
    result.masks = masks;
    result.weights = weights;
    team::for_each(result.rows, [&](unsigned index) {
      const path row = branch_.paths[index];
      item_mask mask = 0;
      for_kept_items(row,
                     [&](unsigned item, unsigned& /*list_end*/) { mask |= item_mask{1} << item; });
      masks[index] = mask;
      weights[index] = row.weight;
    });
  }

  /// The subsets of this many cost less than a look ahead in every task would.
  static constexpr unsigned few_extensions = 4;

  /// A path costs about as much as this many masks.
  static constexpr unsigned typical_path_length = 8;

  const round& round_;
  bench_type& bench_;
  const subproblem& parent_;
  wide_branch branch_;
  unsigned support_;
  item_tallies<Policy, Threads> tallies_;
};

}  // namespace ballast::detail::fp
