// How threads share a row of features. A team of lanes takes a tile of its columns, and each lane
// a piece of that: neighbouring elements if one load can fetch them, and otherwise elements that
// lie a team apart, so that the team's loads still coalesce.

#pragma once

#include <ballast/aggregate/reductions.cuh>
#include <ballast/core/arithmetic.hpp>
#include <ballast/core/matrix_view.cuh>
#include <ballast/core/threads.cuh>

#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>

namespace ballast::detail::aggregation {

template <class T>
inline constexpr bool is_feature =
    cuda::std::is_same_v<T, float> || cuda::std::is_same_v<T, double> ||
    cuda::std::is_same_v<T, __half> || cuda::std::is_same_v<T, __nv_bfloat16>;

template <class T>
__host__ __device__ accumulator_t<T> widen(T value) {
  if constexpr (cuda::std::is_same_v<T, __half>) {
    return __half2float(value);
  } else if constexpr (cuda::std::is_same_v<T, __nv_bfloat16>) {
    return __bfloat162float(value);
  } else {
    return value;
  }
}

template <class T>
__host__ __device__ T narrow(accumulator_t<T> value) {
  if constexpr (cuda::std::is_same_v<T, __half>) {
    return __float2half(value);
  } else if constexpr (cuda::std::is_same_v<T, __nv_bfloat16>) {
    return __float2bfloat16(value);
  } else {
    return value;
  }
}

inline constexpr std::size_t widest_load = 16;

template <class T, int Size>
struct alignas(min(sizeof(T) * Size, widest_load)) piece {
  T elements[Size];

  __device__ T& operator[](int i) { return elements[i]; }
  __device__ const T& operator[](int i) const { return elements[i]; }
};

/// A piece as it was loaded.
template <class T, int Size, class = void>
struct loaded_piece : piece<T, Size> {
  __device__ void set(int i, T value) { this->elements[i] = value; }
};

/// Short elements stay in pairs until they are used. Or else the compiler parts them at once, which
/// doubles their registers and waits for each load before it issues the next.
template <class T, int Size>
struct loaded_piece<T, Size, cuda::std::enable_if_t<sizeof(T) == 2>> {
  /// Only once for each element of a zeroed piece.
  __device__ void set(int i, T value) {
    std::uint16_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    pairs[i / 2] |= std::uint32_t{bits} << (i % 2 * 16);
  }

  __device__ T operator[](int i) const {
    T value;
    const auto bits = static_cast<std::uint16_t>(pairs[i / 2] >> (i % 2 * 16));
    memcpy(static_cast<void*>(&value), &bits, sizeof bits);
    return value;
  }

  piece<std::uint32_t, Size / 2> pairs;
};

template <int Size, class Fold>
__device__ piece<typename Fold::state, Size> identity_piece(const Fold& fold) {
  piece<typename Fold::state, Size> result;
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    result[i] = fold.identity();
  }
  return result;
}

template <class Fold, class State, int Size>
__device__ void fold_into(piece<State, Size>& total, const Fold& fold, piece<State, Size> more) {
#pragma unroll
  for (int i = 0; i < Size; ++i) {
    total[i] = fold(total[i], more[i]);
  }
}

/// The lanes that share a tile: a power of two, up to a warp.
struct lane_team {
  int log2_size;

  __host__ __device__ constexpr int size() const { return 1 << log2_size; }
  __device__ int index() const { return static_cast<int>(threadIdx.x) >> log2_size; }
  __device__ int lane() const { return static_cast<int>(threadIdx.x) & (size() - 1); }

  /// Called by the whole warp.
  template <class T>
  __device__ T from_lane(T value, int lane) const {
    return __shfl_sync(whole_warp, value, lane, size());
  }
};

/// A lane's columns are `first + i * step`, for i below `count`.
struct lane_columns {
  int first;
  int step;
  int count;
};

template <int Size>
struct tiling {
  lane_team team;
  int width;
  bool contiguous;

  __host__ __device__ int tiles() const { return ceil_div(width, Size << team.log2_size); }

  __device__ lane_columns columns(int tile, int lane) const {
    const int first = (tile * Size << team.log2_size) + (contiguous ? lane * Size : lane);
    const int left = max(width - first, 0);
    const int count = contiguous ? left : (left + team.size() - 1) >> team.log2_size;
    return {first, contiguous ? 1 : team.size(), min(count, Size)};
  }
};

/// With 32-bit ids, a row's address then takes one multiplication.
inline constexpr std::int64_t max_row_pitch = cuda::std::numeric_limits<int>::max();

/// A matrix that is read or written by pieces of `Size` elements.
template <class T, int Size>
class piece_matrix {
public:
  using piece_type = piece<cuda::std::remove_const_t<T>, Size>;
  using loaded_type = loaded_piece<cuda::std::remove_const_t<T>, Size>;

  piece_matrix() = default;

  explicit piece_matrix(const matrix_view<T>& view)
      : data_(view.data_handle()),
        column_stride_(view.stride(1)),
        row_pitch_(static_cast<unsigned>(view.stride(0) * sizeof(T))),
        aligned_(column_stride_ == 1 && row_pitch_ % alignof(piece_type) == 0 &&
                 reinterpret_cast<std::uintptr_t>(data_) % alignof(piece_type) == 0) {}

  bool aligned() const { return aligned_; }

  /// Whether each piece of a row this wide takes one load.
  bool has_whole_pieces(int width) const { return aligned_ && width % Size == 0; }

  /// Issues all loads before any is used. A negative row, and columns past the end, read as zero.
  /// `Whole` promises `has_whole_pieces`, which saves the registers that single elements need.
  template <bool Whole, class Row, int Batch>
  __device__ void load(const Row (&rows)[Batch], lane_columns columns,
                       loaded_type (&pieces)[Batch]) const {
    T* const first = data_ + columns.first * (Whole ? 1 : column_stride_);
    if (Whole || is_whole(columns)) {
#pragma unroll
      for (int b = 0; b < Batch; ++b) {
        const auto* address = reinterpret_cast<const loaded_type*>(down(first, rows[b]));
        pieces[b] = rows[b] >= 0 && columns.count > 0 ? *address : loaded_type{};
      }
    } else {
#pragma unroll
      for (int b = 0; b < Batch; ++b) {
        pieces[b] =
            load_singly(down(first, rows[b]), columns.step, rows[b] >= 0 ? columns.count : 0);
      }
    }
  }

  template <class Row>
  __device__ void store(Row row, lane_columns columns, const piece_type& values) const {
    T* element = down(data_ + columns.first * column_stride_, row);
    if (is_whole(columns)) {
      *reinterpret_cast<piece_type*>(element) = values;
      return;
    }
#pragma unroll
    for (int i = 0; i < Size; ++i, element += columns.step * column_stride_) {
      if (i < columns.count) {
        *element = values[i];
      }
    }
  }

private:
  template <class Row>
  __device__ T* down(T* element, Row rows) const {
    using byte = cuda::std::conditional_t<cuda::std::is_const_v<T>, const char, char>;
    const std::uint64_t count{static_cast<cuda::std::make_unsigned_t<Row>>(rows)};
    return reinterpret_cast<T*>(reinterpret_cast<byte*>(element) + count * row_pitch_);
  }

  __device__ loaded_type load_singly(T* element, int step, int count) const {
    loaded_type result{};
#pragma unroll
    for (int i = 0; i < Size; ++i, element += step * column_stride_) {
      if (i < count) {
        result.set(i, *element);
      }
    }
    return result;
  }

  __device__ bool is_whole(lane_columns columns) const {
    return aligned_ && columns.step == 1 && columns.count == Size;
  }

  T* data_ = nullptr;
  std::int64_t column_stride_ = 0;
  unsigned row_pitch_ = 0;  // in bytes
  bool aligned_ = false;
};

}  // namespace ballast::detail::aggregation
