// The links between a node's GPUs, and the best ring through each set of them.

#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ballast {

/// From slowest to fastest, named as nvidia-smi names them. `nvlink(count)` lies between `pix` and
/// `self`, which is also the ring of a lone GPU.
enum class gpu_link : std::uint8_t {
  network = 0,
  sys = 1,
  node = 2,
  phb = 3,
  pxb = 4,
  pix = 5,
  self = 255
};

inline constexpr int max_nvlinks = 99;

constexpr gpu_link nvlink(int count) {
  if (count < 1 || count > max_nvlinks) {
    throw std::invalid_argument("a bond has from 1 to 99 NVLinks");
  }
  return gpu_link{static_cast<std::uint8_t>(static_cast<int>(gpu_link::pix) + count)};
}

constexpr int nvlink_count(gpu_link link) {
  return static_cast<int>(link) - static_cast<int>(gpu_link::pix);
}

inline std::string link_name(gpu_link link) {
  constexpr const char* names[] = {"network", "SYS", "NODE", "PHB", "PXB", "PIX"};
  if (link <= gpu_link::pix) {
    return names[static_cast<int>(link)];
  }
  return link == gpu_link::self ? "X" : "NV" + std::to_string(nvlink_count(link));
}

/// Some of one node's GPUs: bit i stands for GPU i.
using gpu_set = std::uint32_t;

using link_matrix = std::vector<std::vector<gpu_link>>;

namespace detail {

inline int size_of(gpu_set gpus) { return static_cast<int>(std::bitset<32>(gpus).count()); }
constexpr gpu_set only(int gpu) { return gpu_set{1} << gpu; }
constexpr gpu_set lowest_of(gpu_set gpus) { return gpus & -gpus; }

/// Checks a row against those above it, so that a reader can name the line at fault.
inline void check_link_row(const link_matrix& links, std::size_t from) {
  for (std::size_t to = 0; to <= from; ++to) {
    const gpu_link link = links[from][to];
    const std::string claim = "GPU" + std::to_string(from) + "'s link to GPU" + std::to_string(to) +
                              " is " + link_name(link);
    if ((link == gpu_link::self) != (from == to)) {
      throw std::invalid_argument(claim + ", but X belongs on the diagonal and only there");
    }
    if (link != links[to][from]) {
      throw std::invalid_argument(claim + ", but the link back is " + link_name(links[to][from]));
    }
  }
}

}  // namespace detail

class node_topology {
public:
  /// The ring of every subset is tabulated, which doubles in cost with each GPU.
  static constexpr int max_gpus = 16;

  /// `links` is square and symmetric, with `self` on the diagonal and nowhere else.
  explicit node_topology(link_matrix links) : links_(std::move(links)) {
    check_links();
    find_rings();
  }

  int gpu_count() const { return static_cast<int>(links_.size()); }
  gpu_set all_gpus() const { return detail::only(gpu_count()) - 1; }
  gpu_link link(int from, int to) const { return links_.at(from).at(to); }

  /// The slowest link of the best ring through `gpus`.
  gpu_link ring(gpu_set gpus) const { return rings_.at(gpus); }

  /// The same for the best set of `count` GPUs.
  gpu_link best_ring(int count) const { return best_rings_.at(count); }

private:
  void check_links() const {
    if (links_.empty() || links_.size() > max_gpus) {
      throw std::invalid_argument("a node has from 1 to " + std::to_string(max_gpus) +
                                  " GPUs, not " + std::to_string(links_.size()));
    }
    for (int from = 0; from < gpu_count(); ++from) {
      if (links_[from].size() != links_.size()) {
        throw std::invalid_argument("the matrix is ragged: GPU" + std::to_string(from) + " has " +
                                    std::to_string(links_[from].size()) + " links, but there are " +
                                    std::to_string(gpu_count()) + " GPUs");
      }
      detail::check_link_row(links_, from);
    }
  }

  /// Held and Karp's recurrence, with the slowest link in place of the sum.
  void find_rings() {
    const std::size_t count = links_.size();
    rings_.assign(all_gpus() + 1, gpu_link::network);
    best_rings_.assign(count + 1, gpu_link::network);
    rings_[0] = best_rings_[0] = gpu_link::self;
    // The best path through a set from its lowest GPU to each other; `network` where there is none.
    std::vector<gpu_link> paths(rings_.size() * count, gpu_link::network);
    for (gpu_set gpus = 1; gpus <= all_gpus(); ++gpus) {
      const int first = detail::size_of(detail::lowest_of(gpus) - 1);
      gpu_link* const path_to = &paths[gpus * count];
      if (gpus == detail::only(first)) {
        rings_[gpus] = path_to[first] = gpu_link::self;
      }
      for (int last = first + 1; last < gpu_count(); ++last) {
        if ((gpus & detail::only(last)) == 0) {
          continue;
        }
        const gpu_link* const shorter = &paths[(gpus ^ detail::only(last)) * count];
        for (int before = first; before < gpu_count(); ++before) {
          path_to[last] = std::max(path_to[last], std::min(shorter[before], links_[last][before]));
        }
        rings_[gpus] = std::max(rings_[gpus], std::min(path_to[last], links_[last][first]));
      }
      gpu_link& best = best_rings_[detail::size_of(gpus)];
      best = std::max(best, rings_[gpus]);
    }
  }

  link_matrix links_;
  std::vector<gpu_link> rings_;
  std::vector<gpu_link> best_rings_;
};

}  // namespace ballast
