// QR's constants, chosen for an H100's sizes.

#pragma once

#include <cstddef>

namespace ballast::detail::qr {

/// The columns that are factored together: one for each lane of a warp.
inline constexpr int strip_width = 32;

/// The columns that a strip updates for each exchange: all the rest of a 128-wide panel.
inline constexpr int chunk_width = 96;

inline constexpr int team_block_threads = 256;

/// How far downdating may magnify the rounding of an inner product before it is measured again. At
/// 8, random matrices of positive entries can reach ten times LAPACK's error. Sums are doubles, so
/// floats have 29 bits to spare.
template <class T>
inline constexpr double max_error_growth = sizeof(T) == sizeof(double) ? 3 : 0x1p26;

/// The same for an elimination, which needs only a few right digits.
inline constexpr double max_elimination_growth = 0x1p36;

/// A block's fewest rows. Below this, a larger team costs more in exchanges than it saves.
inline constexpr int least_tile_rows = 128;

/// The most rows of a tile at which two blocks share an SM, so that one loads while one computes.
inline constexpr int streamed_tile_rows = 256;

/// A panel taller than `tall_panel_rows` has an update beside it that can use the whole device. Its
/// blocks then take this many rows, to leave that more SMs.
inline constexpr int shared_tile_rows = 256;
inline constexpr int tall_panel_rows = 4096;

/// Lanes of one warp take a matrix of at most `strip_width` columns and this many elements.
inline constexpr int max_warp_elements = 1024;

/// The rows that one such lane takes, where the warp has lanes to spare.
inline constexpr int rows_per_lane = 16;

/// Up to this order, one launch solves with a triangle sooner than three calls of cuBLAS would.
inline constexpr int max_warp_solve_order = 64;

/// The widest step of a plan. It bounds the workspace.
inline constexpr int max_step_width = 512;

/// The reflectors that cuBLAS applies at once, outside a factorization.
inline constexpr int apply_width = 256;

/// What cuBLAS's manual recommends for Hopper.
inline constexpr std::size_t blas_workspace_bytes = std::size_t{32} << 20;

/// The most columns that one product updates, which bounds the workspace of a wide matrix.
inline constexpr int max_update_columns = 1 << 15;

/// R alone copies this much of one matrix at a time, or in a batch, this many rows a team.
inline constexpr int stage_elements = 1 << 23;
inline constexpr int batch_stage_rows = 1024;

/// The cost model counts waves of this many blocks.
inline constexpr int modelled_sms = 132;

}  // namespace ballast::detail::qr
