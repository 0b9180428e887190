// QR for the project's programs: its kernels, compiled once, and matrices to give them.

#pragma once

#include <ballast/qr.cuh>

#include "examples/support/device_array.cuh"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BALLAST_QR_CALL(prefix, Partitioner, Call)                                             \
  prefix template ballast::status                                                              \
  ballast::detail::qr::admission<Partitioner, ballast::detail::qr::Call>::run(const strategy&, \
                                                                              const env&);
#define BALLAST_QR_CALLS(prefix, Partitioner, T)       \
  BALLAST_QR_CALL(prefix, Partitioner, factor_call<T>) \
  BALLAST_QR_CALL(prefix, Partitioner, apply_call<T>)  \
  BALLAST_QR_CALL(prefix, Partitioner, form_call<T>)   \
  BALLAST_QR_CALL(prefix, Partitioner, r_call<T>)      \
  BALLAST_QR_CALL(prefix, Partitioner, solve_call<T>)
#define BALLAST_QR_CALIBRATION(prefix, T)                                   \
  prefix template ballast::status ballast::detail::qr::calibration<T>::run( \
      cudaHostFn_t, const env&, std::vector<qr_sample>&);
#define BALLAST_QR_INSTANCES(prefix)                             \
  BALLAST_QR_CALIBRATION(prefix, float)                          \
  BALLAST_QR_CALIBRATION(prefix, double)                         \
  BALLAST_QR_CALLS(prefix, void, float)                          \
  BALLAST_QR_CALLS(prefix, void, double)                         \
  BALLAST_QR_CALLS(prefix, ballast::device_partitioner<>, float) \
  BALLAST_QR_CALLS(prefix, ballast::device_partitioner<>, double)
// NOLINTEND(bugprone-macro-parentheses)

BALLAST_QR_INSTANCES(extern)

namespace ballast::support {

/// `count` column-major matrices, one after another.
template <class T>
struct device_matrices {
  device_matrices(std::int64_t m, std::int64_t n, std::int64_t how_many = 1)
      : rows(m), columns(n), count(how_many), values(m * n * how_many) {}
  device_matrices(std::int64_t m, std::int64_t n, const std::vector<T>& host)
      : rows(m), columns(n), count(1), values(host) {}

  matrix_view<T> view(std::int64_t i = 0) const {
    return column_major(values.data() + i * rows * columns, rows, columns);
  }
  matrix_batch<T> batch() const { return {view(), count, rows * columns}; }

  void copy_from(const device_matrices& other) const {
    cuda_status(cudaMemcpyAsync(values.data(), other.values.data(), values.size() * sizeof(T),
                                cudaMemcpyDefault),
                "copying a matrix")
        .or_throw();
  }

  std::int64_t rows;
  std::int64_t columns;
  std::int64_t count;
  device_array<T> values;
};

/// Uniform in [-1, 1).
template <class T>
void fill_randomly(const device_matrices<T>& matrices, std::uint64_t seed);

/// LAPACK's measures of a factorization, which its tests want below 30.
struct qr_ratios {
  double residual;       // |R - Q'A| / (m |A| epsilon), in the 1-norm
  double orthogonality;  // |I - Q'Q| / (m epsilon), over Q's first min(m, n) columns
};

/// Of the first matrix. The products are made on the device, by Ballast and cuBLAS.
template <class T>
qr_ratios find_ratios(qr_context& context, const device_matrices<T>& original,
                      const device_matrices<T>& factors, span<const T> tau);

}  // namespace ballast::support
