// Graph generators. Each computes any one of its edges from that edge's number, so the host and
// the device make the same graph, in any order.

#pragma once

#include <ballast/core/arithmetic.hpp>

#include <cstdint>

namespace ballast::support {

struct generated_edge {
  std::int64_t source;
  std::int64_t target;
};

/// A scale-free graph (Chakrabarti, Zhan and Faloutsos, 2004) with Graph 500's probabilities. Ids
/// are scrambled so that they say nothing of degree, except that vertex 0 stays the largest hub.
struct rmat {
  int scale;
  int edge_factor;
  std::uint64_t seed = 1;

  __host__ __device__ std::int64_t vertices() const { return std::int64_t{1} << scale; }
  __host__ __device__ std::int64_t edges() const { return vertices() * edge_factor; }

  __host__ __device__ generated_edge operator[](std::int64_t i) const {
    // The quadrants have 57, 19, 19 and 5 chances in 100.
    constexpr std::uint64_t percent = ~std::uint64_t{0} / 100;
    const std::uint64_t stream = detail::mix_bits(detail::mix_bits(seed) + i);
    std::uint64_t source = 0;
    std::uint64_t target = 0;
    for (int bit = 0; bit < scale; ++bit) {
      const std::uint64_t draw = detail::mix_bits(stream + bit);
      const bool lower = draw >= 76 * percent;
      const bool right = draw >= (lower ? 95 : 57) * percent;
      source = 2 * source + (lower ? 1 : 0);
      target = 2 * target + (right ? 1 : 0);
    }
    return {scramble(source), scramble(target)};
  }

  /// A bijection on ids: odd multiples and xor-shifts can both be undone.
  __host__ __device__ std::int64_t scramble(std::uint64_t id) const {
    for (int round = 0; round < 2; ++round) {
      id = id * 0x9e3779b97f4a7c15 & (vertices() - 1);
      id ^= id >> (scale / 2 + 1);
    }
    return static_cast<std::int64_t>(id);
  }
};

/// Communities of equal size, with skewed degrees. Ids say nothing of either. The defaults give
/// about the size of the Reddit graph (Hamilton, Ying and Leskovec, 2017), its 41 classes, and its
/// share of edges inside a class.
struct communities {
  std::int64_t count = 41;
  std::int64_t size = 5683;
  std::int64_t edge_factor = 268;
  int percent_inside = 76;
  std::uint64_t seed = 1;

  __host__ __device__ std::int64_t vertices() const { return count * size; }
  __host__ __device__ std::int64_t edges() const { return vertices() * edge_factor; }

  __host__ __device__ generated_edge operator[](std::int64_t i) const {
    const std::uint64_t stream = detail::mix_bits(detail::mix_bits(seed) + i);
    const auto draw = [&](int number) {
      return detail::mix_bits(stream + number);
    };
    const std::uint64_t home = draw(0) % count;
    const bool is_inside = static_cast<int>(draw(1) % 100) < percent_inside;
    return {member(home, draw(2)), member(is_inside ? home : draw(3) % count, draw(4))};
  }

  /// The rank is the square of a uniform number, so degrees follow a power law of exponent 3.
  __host__ __device__ std::int64_t member(std::uint64_t community, std::uint64_t draw) const {
    constexpr std::uint64_t large_prime = 2'654'435'761;
    const std::uint64_t uniform = draw >> 32;
    const std::uint64_t rank = (uniform * uniform >> 32) * size >> 32;
    return static_cast<std::int64_t>((community * size + rank) * large_prime % vertices());
  }
};

/// A mesh with edges to the right and downwards.
struct grid {
  std::int64_t width;
  std::int64_t height;

  __host__ __device__ std::int64_t vertices() const { return width * height; }
  __host__ __device__ std::int64_t edges() const { return 2 * vertices() - width - height; }

  __host__ __device__ generated_edge operator[](std::int64_t i) const {
    const std::int64_t downwards = vertices() - width;
    if (i < downwards) {
      return {i, i + width};
    }
    const std::int64_t left = (i - downwards) + (i - downwards) / (width - 1);
    return {left, left + 1};
  }
};

/// 0 to 1 to 2, and so on.
struct path {
  std::int64_t length;

  __host__ __device__ std::int64_t vertices() const { return length + 1; }
  __host__ __device__ std::int64_t edges() const { return length; }
  __host__ __device__ generated_edge operator[](std::int64_t i) const { return {i, i + 1}; }
};

/// From vertex 0 to each of the others.
struct star {
  std::int64_t leaves;

  __host__ __device__ std::int64_t vertices() const { return leaves + 1; }
  __host__ __device__ std::int64_t edges() const { return leaves; }
  __host__ __device__ generated_edge operator[](std::int64_t i) const { return {0, i + 1}; }
};

}  // namespace ballast::support
