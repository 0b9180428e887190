// What every call does first: checks its operands, lays out scratch, and deals out a mixed batch.
//
// A call is a trivially copyable type with these members:
//
//   given, operands         how many operands the user gives, and how many there are with the
//                           call's own. The first is A, and the last one given is the result.
//   name(k), writes(k)      an operand's name, and whether it is written
//   expected(m, k)          the shape that it must have, given all the matrices `m` of a problem
//   check(operands)         checks the call's other arguments
//   reserve(...)            takes scratch, and fills in the call's own operands
//   arrange(m, are_limits)  makes the views that the call works on, of a problem or of the limits
//   make_engine(...), run(...)

#pragma once

#include <ballast/partition/partitioner.cuh>
#include <ballast/qr/batches.cuh>
#include <ballast/qr/engine.cuh>

namespace ballast::detail::qr {

struct extents {
  index rows;
  index columns;
};

template <class Call>
using operands_of = cuda::std::array<operand<typename Call::value_type>, Call::operands>;

template <class T>
status check_layout(const std::string& name, const batch_ref<T>& batch, bool is_written) {
  const matrix_ref<T>& m = batch.shape;
  if (m.rows < 0 || m.columns < 0 || batch.count < 0) {
    return invalid_argument(name + " has a negative size");
  }
  const bool by_columns = m.row_step == 1 && (m.columns == 1 || m.column_step >= m.rows);
  const bool by_rows = m.column_step == 1 && (m.rows == 1 || m.row_step >= m.columns);
  if (!batch.empty() && !by_columns && !by_rows) {
    return invalid_argument(name +
                            " needs one stride of 1, and another that spans a row or column");
  }
  // Matrices may follow each other, or be blocks of one matrix, side by side along its lines.
  const matrix_ref<T> lines = m.is_row_major() ? m.transposed() : m;
  const bool follow = batch.stride >= (lines.columns - 1) * lines.column_step + lines.rows;
  const bool interleave = batch.stride >= lines.rows &&
                          (batch.count - 1) * batch.stride + lines.rows <= lines.column_step;
  if (is_written && !batch.empty() && batch.count > 1 && !follow && !interleave) {
    return invalid_argument(name + "'s stride makes its matrices overlap");
  }
  return {};
}

template <class Call>
status check_operands(const Call& call, const operands_of<Call>& given, bool is_mixed) {
  matrix_ref<typename Call::value_type> shapes[Call::given];
  for (int i = 0; i < Call::given; ++i) {
    shapes[i] = given[i].batch.shape;
  }
  for (int i = 0; i < Call::given; ++i) {
    const char* const name = call.name(i);
    BALLAST_TRY(check_layout(name, given[i].batch, !is_mixed && call.writes(i)));
    BALLAST_TRY(check_size(name, given[i].batch.count, given[0].batch.count));
    if (const extents wanted = call.expected(shapes, i); !is_mixed) {
      BALLAST_TRY(check_extents(name, column_major<int>(nullptr, shapes[i].rows, shapes[i].columns),
                                wanted.rows, wanted.columns));
    }
  }
  // LAPACK writes Q over A and X over B, so these are likely mistakes.
  const auto& result = given[Call::given - 1];
  for (int i = 0; i + 1 < Call::given; ++i) {
    const bool is_same =
        given[i].batch.shape.data == result.batch.shape.data && given[i].views == result.views;
    if (is_same && !given[i].batch.empty() && !result.batch.empty()) {
      return invalid_argument(std::string(call.name(Call::given - 1)) + " and " + call.name(i) +
                              " are the same memory");
    }
  }
  return {};
}

/// What the device works out for a mixed batch.
template <class T>
struct admitted {
  matrix_ref<T>* lists = nullptr;  // one after another, for each operand
  std::int64_t* weights = nullptr;
  int* part_of = nullptr;
  span<std::byte> partitioner_workspace;
  fault_word* faults = nullptr;
};

#pragma GCC visibility push(hidden)
/// A problem whose shapes are wrong becomes an empty one, and its result NaN.
template <class Call, class T>
__global__ void __launch_bounds__(streaming_threads)
    admit_kernel(const Call call, const operands_of<Call> given, const admitted<T> out) {
  const index count = given[0].batch.count;
  grid_for_each(count, [&](index i) {
    matrix_ref<T> m[Call::operands];
#pragma unroll
    for (int k = 0; k < Call::operands; ++k) {
      m[k] = given[k].views == nullptr ? given[k].batch[i] : ref_of(given[k].views[i]);
    }
    bool is_sound = true;
#pragma unroll
    for (int k = 0; k < Call::given; ++k) {
      const matrix_ref<T>& limits = given[k].batch.shape;
      const extents wanted = call.expected(m, k);
      is_sound = is_sound && m[k].rows == wanted.rows && m[k].columns == wanted.columns &&
                 in_range(m[k].rows, limits.rows + 1) && in_range(m[k].columns, limits.columns + 1);
    }
    if (!is_sound) {
      fault_log{out.faults, nullptr}.report(first_fault(fault_kind::matrix_shape), i);
      const matrix_ref<T> result = m[Call::given - 1];
      for (element_walk<index> at(result, 0, 1);
           result.rows > 0 && result.columns > 0 && !at.done(); at.next()) {
        result(at.row(), at.column()) = cuda::std::numeric_limits<T>::quiet_NaN();
      }
    }
    // Each strip costs as much as 256 more rows would, in latency.
    const index columns = max(m[0].columns, m[Call::given - 1].columns) + 2 * strip_width;
    out.weights[i] =
        is_sound ? ceil_div(m[0].diagonal(), strip_width) * (m[0].rows + 256) * columns : 0;
    call.arrange(m, false);
#pragma unroll
    for (int k = 0; k < Call::operands; ++k) {
      out.lists[k * count + i] = is_sound ? m[k] : matrix_ref<T>{};
    }
  });
}

template <int = 0>
__global__ void __launch_bounds__(warp_threads) publish_kernel(const fault_log log) {
  log.publish();
}

/// `Partitioner` is void unless the batch is mixed.
template <class Partitioner, class Call>
class admission {
  using T = typename Call::value_type;  // NOLINT(readability-identifier-naming)
  static constexpr bool is_mixed = !std::is_void_v<Partitioner>;

public:
  admission(const qr_context& context, const Call& call, const operands_of<Call>& given)
      : shared_(context.resources()), call_(call), given_(given) {}

  std::size_t workspace_bytes() {
    return scratch_bytes([&](scratch_cursor& cursor) { return lay_out(cursor); });
  }

  status run(const strategy& how, const env& where);

private:
  index count() const { return given_[0].batch.count; }

  engine<T> lay_out(scratch_cursor& cursor) {
    found_.faults = cursor.take<fault_word>(1);
    if constexpr (is_mixed) {
      const std::size_t bytes = checked_partitioner_t<Partitioner>::workspace_bytes(
          count(), shared_.limits.team_blocks());
      found_.lists = cursor.take<matrix_ref<T>>(Call::operands * count());
      found_.weights = cursor.take<std::int64_t>(count());
      found_.part_of = cursor.take<int>(count());
      found_.partitioner_workspace = {cursor.take<std::byte>(bytes), bytes};
    }
    call_.reserve(cursor, given_.data(), is_mixed, shared_.limits);
    matrix_ref<T> shapes[Call::operands];
    for (int k = 0; k < Call::operands; ++k) {
      shapes[k] = given_[k].batch.shape;
    }
    call_.arrange(shapes, is_mixed);
    for (int k = 0; k < Call::operands; ++k) {
      batches_[k] = {shapes[k], count(), given_[k].batch.stride, is_mixed,
                     found_.lists == nullptr ? nullptr : found_.lists + k * count()};
    }
    return call_.make_engine(cursor, shared_, batches_);
  }

  status admit(const env& where, dealing& dealt) const {
    BALLAST_TRY(
        launch(admit_kernel<Call, T>, streaming_shape(count()), where, call_, given_, found_));
    if (fits_warp(batches_[0].shape)) {
      return {};  // Thousands of lane groups take these in turn, which is even enough.
    }
    dealt.part_of = found_.part_of;
    return Partitioner::partition(as_span<const std::int64_t>(found_.weights, count()),
                                  2 * max(min(shared_.limits.sms, where.sm_limit()), 1),
                                  as_span(found_.part_of, count()),
                                  env(where.stream(), found_.partitioner_workspace));
  }

  resources& shared_;
  Call call_;
  operands_of<Call> given_;
  admitted<T> found_;
  batch_ref<T> batches_[Call::operands];
};

// Not inline, so that a program may compile the kernels once, by explicit instantiation.
template <class Partitioner, class Call>
status admission<Partitioner, Call>::run(const strategy& how, const env& where) {
  int device = 0;
  BALLAST_TRY(cuda_status(cudaGetDevice(&device), "finding the device"));
  if (device != shared_.device) {
    return invalid_argument("context belongs to device " + std::to_string(shared_.device));
  }
  BALLAST_TRY(check_operands(call_, given_, is_mixed));
  BALLAST_TRY(call_.check(given_.data()));
  if (count() == 0) {
    return {};
  }
  return with_scratch(
      where, [&](scratch_cursor& cursor) { return lay_out(cursor); },
      [&](engine<T> runner) -> status {
        const bool reports = where.errors() != nullptr && (is_mixed || Call::finds_faults);
        if (reports) {
          BALLAST_TRY(zero_scratch(found_.faults, where));
        }
        dealing dealt;
        if constexpr (is_mixed) {
          BALLAST_TRY(admit(where, dealt));
        }
        runner.start(where, dealt, found_.faults);
        BALLAST_TRY(call_.run(runner, batches_, how));
        return reports ? launch(publish_kernel<>, {warp_threads, 1}, where,
                                {found_.faults, where.errors()})
                       : status();
      });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
