// Turns families into itemsets. A scan of their sizes numbers the itemsets, and each thread works
// one out from its number alone, so that even a family of 2^40 can be written a chunk at a time.

#pragma once

#include <ballast/fpgrowth/itemsets.cuh>
#include <ballast/fpgrowth/search.cuh>

#include <cub/device/device_scan.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast::detail::fp {

/// A place in a run of itemsets. Their number saturates, as top_k may want a few of 2^64 or more.
struct position {
  std::uint64_t itemset;
  std::uint64_t item;

  __host__ __device__ friend position operator+(const position& a, const position& b) {
    return {a.itemset + min(b.itemset, ~a.itemset), a.item + b.item};
  }
};

/// One itemset of a family. They are ordered by length, and then by the optional items chosen.
class family_member {
public:
  __device__ family_member(const family& group, std::uint64_t index)
      : group_(group), index_(index), length_(group.least_length()) {
    for (; index_ >= choices_; ++chosen_, ++length_) {
      index_ -= choices_;
      items_before_ += choices_ * length_;
      choices_ = rescale(choices_, group.owner->stem.optional - chosen_, chosen_ + 1);
    }
    items_before_ += index_ * length_;
  }

  /// In the family's earlier itemsets.
  __device__ std::uint64_t items_before() const { return items_before_; }
  __device__ unsigned length() const { return length_; }

  __device__ void write(unsigned* items) {
    const subproblem& owner = *group_.owner;
    unsigned undecided = owner.stem.optional;
    for (unsigned i = 0; i < owner.sorted_count; ++i) {
      const member next = owner.sorted_members[i];
      const bool is_in = next.role == member::optional
                             ? chooses_next(undecided--)
                             : next.role == member::required || (group_.cell >> next.role & 1) != 0;
      if (is_in) {
        *items++ = next.id;
      }
    }
  }

private:
  /// The choices with the first of the `undecided` items come before those without it.
  __device__ bool chooses_next(unsigned undecided) {
    const std::uint64_t with_it = chosen_ == 0 ? 0 : rescale(choices_, chosen_, undecided);
    if (index_ < with_it) {
      choices_ = with_it;
      --chosen_;
      return true;
    }
    index_ -= with_it;
    choices_ -= with_it;
    return false;
  }

  family group_;
  std::uint64_t index_;  // among the `choices_` of `chosen_` optional items
  std::uint64_t choices_ = 1;
  std::uint64_t items_before_ = 0;
  unsigned chosen_ = 0;
  unsigned length_;
};

#pragma GCC visibility push(hidden)
template <class List>
__global__ void __launch_bounds__(streaming_threads)
    size_families_kernel(List families, unsigned max_length, position* sizes) {
  grid_for_each(families.count, [&](unsigned i) {
    const family group = families.records.template at<family>(families.handles[i]);
    const extent size = family_extent(group.least_length(), group.owner->stem.optional, max_length);
    sizes[i] = {size.saturated(), size.items};
  });
}

/// Writes `count` itemsets, from the families' place `from` to the output's place `to`.
template <class List>
__global__ void __launch_bounds__(streaming_threads)
    expand_kernel(List families, const position* ends, position from, std::int64_t count,
                  itemset_arrays output, position to) {
  grid_for_each(count, [&](std::int64_t i) {
    const std::uint64_t number = from.itemset + i;
    const unsigned index = partition_point(
        families.count, [&](unsigned other) { return ends[other].itemset <= number; });
    const position start = index == 0 ? position{} : ends[index - 1];
    const family group = families.records.template at<family>(families.handles[index]);
    family_member itemset(group, number - start.itemset);

    const std::uint64_t offset = to.item + (start.item + itemset.items_before() - from.item);
    itemset.write(output.items + offset);
    output.offsets[to.itemset + i + 1] = static_cast<std::int64_t>(offset + itemset.length());
    output.supports[to.itemset + i] = group.support;
  });
}

/// Expands a list of families, as many at a time as it has room to number.
class expander {
public:
  expander() = default;

  expander(scratch_cursor& cursor, unsigned capacity)
      : capacity_(capacity), ends_(cursor.take<position>(capacity)) {
    // This fails only with no device, which the first call on the stream reports.
    static_cast<void>(cub::DeviceScan::InclusiveSum(nullptr, cub_bytes_, ends_, ends_, capacity));
    cub_storage_ = cursor.take<std::byte>(cub_bytes_);
  }

  /// Numbers the itemsets of the first of `families`, and drops those from the list. Waits.
  status load(family_list& families, unsigned max_length, const env& where) {
    loaded_ = {families.records, families.handles, min(families.count, capacity_)};
    families.handles += loaded_.count;
    families.count -= loaded_.count;
    next_ = {};
    BALLAST_TRY(launch(size_families_kernel<family_list>, streaming_shape(loaded_.count), where,
                       loaded_, max_length, ends_));
    BALLAST_TRY(cuda_status(cub::DeviceScan::InclusiveSum(cub_storage_, cub_bytes_, ends_, ends_,
                                                          loaded_.count, where.stream()),
                            "numbering itemsets"));
    return copy_and_wait(ends_ + loaded_.count - 1, &end_, 1, where.stream());
  }

  std::uint64_t itemsets_left() const { return end_.itemset - next_.itemset; }

  /// Writes the next `count` itemsets at `to`, and moves that on. Waits, unless they are the last.
  status write(std::uint64_t count, const itemset_arrays& output, position& to, const env& where) {
    const auto threads = static_cast<std::int64_t>(count);
    BALLAST_TRY(launch(expand_kernel<family_list>, streaming_shape(threads), where, loaded_, ends_,
                       next_, threads, output, to));
    auto items_end = static_cast<std::int64_t>(to.item + (end_.item - next_.item));
    if (count < itemsets_left()) {
      BALLAST_TRY(
          copy_and_wait(output.offsets + to.itemset + count, &items_end, 1, where.stream()));
    }
    const position written{count, items_end - to.item};
    next_ = next_ + written;
    to = to + written;
    return {};
  }

private:
  unsigned capacity_ = 0;
  position* ends_ = nullptr;
  std::size_t cub_bytes_ = 0;
  void* cub_storage_ = nullptr;
  family_list loaded_{};
  position next_{};
  position end_{};
};
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
