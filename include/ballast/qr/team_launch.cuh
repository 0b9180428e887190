// Chooses the teams for a batch, and launches them.

#pragma once

#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/qr/team_kernels.cuh>

namespace ballast::detail::qr {

struct device_limits {
  int sms = 0;
  int shared_bytes = 0;  // of a block

  /// The most blocks of one launch that may be in teams of several.
  int team_blocks() const { return 2 * sms; }

  int most_tile_rows() const {
    const auto room = static_cast<int>(shared_bytes - sizeof(team_storage) - tile::bytes(0));
    const auto square = static_cast<int>(tile::bytes(strip_width) - tile::bytes(0));
    return room / square * strip_width;
  }
};

/// The scratch memory through which teams exchange. One launch uses it at a time.
class team_exchange {
public:
  /// For matrices of at most `rows`.
  team_exchange(scratch_cursor& cursor, const device_limits& device, index rows, index count)
      : device_(device) {
    const index blocks = ceil_div(rows + strip_width, least_tile_rows);
    if (blocks > 1 && 2 * count <= device.team_blocks()) {
      teams_ = static_cast<int>(count);
      layout_.mailboxes = cursor.take<mailbox>(min<index>(blocks * count, device.team_blocks()));
      layout_.totals = cursor.take<team_totals>(teams_);
      layout_.barriers = cursor.take<unsigned>(teams_);
    }
  }

  /// `rows` is the height that a team would like to hold. A block takes at least `least_rows`.
  template <class Job>
  status launch_teams(const Job& job, index rows, const dealing& dealt, const env& where,
                      int least_rows = least_tile_rows) {
    constexpr bool must_hold =
        std::is_same_v<Job, r_job<std::remove_pointer_t<decltype(job.a.shape.data)>>>;
    const index count = job.a.count;
    const int sms = max(min(device_.sms, where.sm_limit()), 1);
    const int most_rows = device_.most_tile_rows();

    // One block an SM if the team then holds the matrix; else two that stream through it.
    team_layout layout = layout_;
    const index useful = teams_ > 0 ? ceil_div(rows, least_rows) : 1;
    layout.size = static_cast<int>(max(min(useful, sms / count), 1));
    const index share = round_up(ceil_div(rows, layout.size), strip_width);
    const bool is_alone = count * layout.size <= sms;
    const bool streams =
        share > (is_alone ? most_rows : streamed_tile_rows) && !(must_hold && is_alone);
    layout.tile_rows =
        static_cast<int>(min(share, min(most_rows, streams ? streamed_tile_rows : most_rows)));

    launch_shape shape{team_block_threads, std::numeric_limits<index>::max(),
                       sizeof(team_storage) + tile::bytes(layout.tile_rows)};
    shape.max_blocks_per_sm = 2;
    unsigned wave = 0;
    BALLAST_TRY(size_grid(team_kernel<Job>, shape, where, wave));
    if (streams) {
      layout.size = static_cast<int>(
          max(min(min(useful, ceil_div(rows, layout.tile_rows)), wave / count), 1));
    }
    shape.useful_threads = count * layout.size * team_block_threads;
    shape.cooperative = layout.size > 1 && cooperative_teams;
    if (layout.size > 1) {
      BALLAST_TRY(clear_barriers(where));
    }
    // With a team for each matrix, there is nothing to deal.
    return launch(team_kernel<Job>, shape, where, job, layout, count > wave ? dealt : dealing{});
  }

private:
  /// Barriers leave themselves ready, so once is enough.
  status clear_barriers(const env& where) {
    if (std::exchange(is_clear_, true)) {
      return {};
    }
    return cuda_status(
        cudaMemsetAsync(layout_.barriers, 0, teams_ * sizeof(unsigned), where.stream()),
        "clearing scratch");
  }

  device_limits device_;
  team_layout layout_;
  int teams_ = 0;
  bool is_clear_ = false;
};

}  // namespace ballast::detail::qr
