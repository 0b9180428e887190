// What the search keeps in its arena. A subproblem is the conditional database of one itemset, and
// a task is an entry of its header table: one item to extend that itemset by.

#pragma once

#include <cstddef>
#include <cstdint>

namespace ballast::detail::fp {

/// A set of a narrow subproblem's items, a bit each.
using item_mask = unsigned long long;

/// A node of the FP-tree: the items above it, and how many transactions pass through it.
struct path {
  unsigned begin;
  unsigned length;
  unsigned weight;
};

/// One of the items that a subproblem's itemsets are made of.
struct member {
  static constexpr int required = -1;
  static constexpr int optional = -2;

  unsigned id;
  int role;  // one of the above, or the item's bit in a lattice cell
};

/// What all of a subproblem's itemsets start from. An optional item is in every row, so it can be
/// added or not without changing a support.
struct stem {
  unsigned required;
  unsigned optional;
  member* members;  // only when listing

  __device__ unsigned size() const { return required + optional; }
};

/// Its items are numbered from 0. A wide one lists them in paths, and a narrow one in masks.
struct alignas(16) subproblem {
  fp::stem stem;
  const unsigned* ids;           // the caller's name for each item; only when listing
  const member* sorted_members;  // the stem's and the lattice's, by id; only when listing
  unsigned sorted_count;

  unsigned width;
  const unsigned* path_items;

  item_mask items;
  const item_mask* masks;
  const unsigned* weights;
  unsigned rows;
};

/// Extends by `item`, and then by the items before it.
struct wide_branch {
  path* paths;
  unsigned path_count;
  unsigned item;
};

/// Extends by all of `pivots`, and then by any of `extensions`.
struct narrow_branch {
  item_mask pivots;
  item_mask extensions;
};

struct alignas(16) task {
  const subproblem* parent;
  unsigned support;  // 0 once the task is done
  bool is_wide;
  union {
    wide_branch wide;
    narrow_branch narrow;
  };
};

/// Itemsets of one support: a stem's required items, a lattice cell's, and any optional ones.
struct alignas(16) family {
  const subproblem* owner;
  unsigned cell;
  unsigned support;

  __device__ unsigned least_length() const { return owner->stem.required + __popc(cell); }
};

/// Finds records in one round's memory by 32-bit handles, which keeps the lists of them short.
struct record_space {
  static constexpr std::size_t unit = 16;

  std::byte* base;

  __device__ unsigned handle_of(const void* record) const {
    return static_cast<unsigned>((static_cast<const std::byte*>(record) - base) / unit);
  }

  template <class Record>
  __device__ Record& at(unsigned handle) const {
    return *reinterpret_cast<Record*>(base + handle * unit);
  }
};

}  // namespace ballast::detail::fp
