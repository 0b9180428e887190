// Dense chunks on tensor cores, as a product of a matrix of zeros and ones with the staged columns.
//
// A float is the sum of three bfloat16 parts. Tensor cores truncate as they accumulate, so
// each step of 64 columns starts from zero, and joins the total in an ordinary addition. And zero
// times infinity is NaN, so a tile that holds a value which is not finite is left to CUDA cores. So
// is one with bits below the least bfloat16.

#pragma once

#include <ballast/aggregate/chunk_stage.cuh>

#include <mma.h>

namespace ballast::detail::aggregation {

/// The parts that a feature needs, if no scale has lengthened it.
template <class T>
inline constexpr int bfloat_parts = cuda::std::is_same_v<T, __half> ? 2 : 3;

template <>
inline constexpr int bfloat_parts<__nv_bfloat16> = 1;

template <int Rows, class T, class Source, int MostParts>
class tensor_stage {
  using values = piece<float, 4>;
  static constexpr int tile_columns = 4 * bin_team_lanes;
  static constexpr int rows_per_team = Rows / bin_teams;

  // Each row is padded by 16 bytes, which spreads a fragment's rows over the banks.
  static constexpr int edges_pitch = step_columns + 8;
  static constexpr int parts_pitch = tile_columns + 8;
  static constexpr int sums_pitch = tile_columns + 4;

  struct operands {
    __nv_bfloat16 edges[Rows][edges_pitch];
    __nv_bfloat16 parts[3][step_columns][parts_pitch];
  };

public:
  union alignas(32) TempStorage {
    operands step;
    float sums[Rows][sums_pitch];
  };

  __device__ tensor_stage(TempStorage& storage, const packed_graph& graph)
      : storage_(storage), graph_(graph) {}

  /// Collective, and starts with a block barrier. Sets `totals` to the sum over the chunks from
  /// `first` to `end`, or returns false.
  __device__ bool sum([[maybe_unused]] int first, [[maybe_unused]] int end,
                      [[maybe_unused]] const column_reader<T, Source>& reader,
                      [[maybe_unused]] values (&totals)[rows_per_team]) const {
#if __CUDA_ARCH__ >= 800
    const int parts = min(reader.factors.column_scales == nullptr ? bfloat_parts<T> : 3, MostParts);
    accumulator sums[row_fragments];
    clear(sums);
    constexpr int steps = chunk_columns / step_columns;
#pragma unroll 1
    for (int step = first * steps; step < end * steps; ++step) {
      const std::uint32_t bits = graph_.chunks[step / steps].edge_bits;
      const auto* words = reinterpret_cast<const std::uint32_t*>(graph_.heap + bits);
      if (!stage(step, words + step % steps * Rows * step_words, reader, parts)) {
        return false;
      }
      multiply(parts, sums);
    }
    hand_over(sums, totals);
    return true;
#else
    return false;
#endif
  }

private:
#if __CUDA_ARCH__ >= 800
  static constexpr int side = 16;
  using accumulator = nvcuda::wmma::fragment<nvcuda::wmma::accumulator, side, side, side, float>;

  template <class Use>
  using operand =
      nvcuda::wmma::fragment<Use, side, side, side, __nv_bfloat16, nvcuda::wmma::row_major>;

  // The eight warps stand four down by two across, which reads the least from shared memory.
  static constexpr int row_fragments = Rows / 4 / side;
  __device__ static int warp_row(int fragment) {
    return (warp_index() / 2 * row_fragments + fragment) * side;
  }
  __device__ static int warp_column() { return warp_index() % 2 * side; }

  /// `load_matrix_sync` loses the address space of bfloat16 operands, and then reads them word by
  /// word. Named in PTX, a fragment takes one ldmatrix.
  template <class Use>
  __device__ static void load(operand<Use>& fragment, const __nv_bfloat16* first, int pitch) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(first));
    std::uint32_t words[4];
    if constexpr (cuda::std::is_same_v<Use, nvcuda::wmma::matrix_a>) {
      asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.shared.bf16 {%0, %1, %2, %3}, [%4], %5;"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(address), "r"(pitch)
                   : "memory");
    } else {
      asm volatile("wmma.load.b.sync.aligned.row.m16n16k16.shared.bf16 {%0, %1, %2, %3}, [%4], %5;"
                   : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                   : "r"(address), "r"(pitch)
                   : "memory");
    }
    memcpy(static_cast<void*>(fragment.x), words, sizeof words);
  }

  __device__ static void clear(accumulator (&sums)[row_fragments]) {
#pragma unroll
    for (accumulator& sum : sums) {
      nvcuda::wmma::fill_fragment(sum, 0.0F);
    }
  }

  /// Says whether every value fits its parts.
  __device__ bool stage(int step, const std::uint32_t* words,
                        const column_reader<T, Source>& reader, int parts) const {
    values columns[step_words];
    reader.read(team_columns<step_columns>(graph_, step).ids, columns);
    __syncthreads();
    for (int i = thread_index(); i < Rows * step_words; i += block_threads) {
      expand(__ldg(words + i), &storage_.step.edges[i / step_words][i % step_words * 32]);
    }
    bool fits = true;
#pragma unroll
    for (int word = 0; word < step_words; ++word) {
      // The place that `expand` gives to this team's bit.
      const int place = word * 32 + bin_team() % 16 * 2 + bin_team() / 16;
      fits &= split(columns[word], place, parts);
    }
    return !block_any(!fits);
  }

  /// Bits i and 16 + i become neighbours, as one multiplication then makes both.
  __device__ static void expand(std::uint32_t bits, __nv_bfloat16* elements) {
    constexpr std::uint32_t bfloat_one = 0x3f80;
#pragma unroll
    for (int unit = 0; unit < 4; ++unit) {
      heap_unit pairs;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        pairs.words[i] = (bits >> (4 * unit + i) & 0x00010001) * bfloat_one;
      }
      reinterpret_cast<heap_unit*>(elements)[unit] = pairs;
    }
  }

  /// Cuts each part off the top of what is left. Unlike rounding, that cannot overflow.
  __device__ bool split(values left, int place, int parts) const {
    for (int part = 0; part < parts; ++part) {
      std::uint32_t top[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        top[i] = __float_as_uint(left[i]) & 0xffff0000;
        left[i] -= __uint_as_float(top[i]);
      }
      reinterpret_cast<uint2*>(storage_.step.parts[part][place])[bin_lane()] = {
          top[0] >> 16 | top[1], top[2] >> 16 | top[3]};
    }
    bool fits = true;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      fits &= MostParts == 3 ? left[i] == 0 : !isnan(left[i]);  // An infinity leaves a NaN too.
    }
    return fits;
  }

  __device__ void multiply(int parts, accumulator (&sums)[row_fragments]) const {
    accumulator products[row_fragments];
    clear(products);
#pragma unroll 1
    for (int k = 0; k < step_columns; k += side) {
      operand<nvcuda::wmma::matrix_a> edges[row_fragments];
#pragma unroll
      for (int f = 0; f < row_fragments; ++f) {
        load(edges[f], &storage_.step.edges[warp_row(f)][k], edges_pitch);
      }
#pragma unroll 1
      for (int part = parts - 1; part >= 0; --part) {
        operand<nvcuda::wmma::matrix_b> features;
        load(features, &storage_.step.parts[part][k][warp_column()], parts_pitch);
#pragma unroll
        for (int f = 0; f < row_fragments; ++f) {
          nvcuda::wmma::mma_sync(products[f], edges[f], features, products[f]);
        }
      }
    }
#pragma unroll
    for (int f = 0; f < row_fragments; ++f) {
#pragma unroll
      for (int i = 0; i < accumulator::num_elements; ++i) {
        sums[f].x[i] += products[f].x[i];
      }
    }
  }

  /// From the warps' fragments to the teams that own the rows.
  __device__ void hand_over(const accumulator (&sums)[row_fragments],
                            values (&totals)[rows_per_team]) const {
    __syncthreads();
#pragma unroll
    for (int f = 0; f < row_fragments; ++f) {
      nvcuda::wmma::store_matrix_sync(&storage_.sums[warp_row(f)][warp_column()], sums[f],
                                      sums_pitch, nvcuda::wmma::mem_row_major);
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < rows_per_team; ++i) {
      totals[i] =
          reinterpret_cast<const values*>(storage_.sums[i * bin_teams + bin_team()])[bin_lane()];
    }
  }
#endif

  TempStorage& storage_;
  const packed_graph& graph_;
};

}  // namespace ballast::detail::aggregation
