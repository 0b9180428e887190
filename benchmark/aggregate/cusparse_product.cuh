// The peer: cuSPARSE's product of a sparse matrix of ones with row-major features.

#pragma once

#include <ballast/aggregate/feature_tile.cuh>
#include <ballast/core/checked_csr.cuh>
#include <ballast/core/launch.cuh>

#include "benchmark/support/device_meter.cuh"

#include <cusparse.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace ballast::bench {

template <class T>
__global__ void list_entries_kernel(detail::checked_csr<int, int> graph, int* rows, T* values) {
  detail::grid_for_each(graph.edges(), [&](std::int64_t edge) {
    rows[edge] = graph.row_of(edge);
    values[edge] = detail::aggregation::narrow<T>(1);
  });
}

template <class T>
class cusparse_product {
public:
  cusparse_product(const csr_view<int, int>& graph, matrix_view<T> x, matrix_view<T> y)
      : graph_(graph),
        rows_(graph.targets().size()),
        values_(graph.targets().size()),
        x_(describe(x)),
        y_(describe(y)) {
    cusparseHandle_t handle = nullptr;
    require(cusparseCreate(&handle));
    handle_.reset(handle);
    detail::launch(list_entries_kernel<T>, detail::streaming_shape(rows_.size()), env(),
                   {graph, {}}, rows_.data(), values_.data())
        .or_throw();
  }

  /// The time of the fastest algorithm, with its buffer and preprocessing done beforehand.
  /// `check_result()` is called after each.
  template <class Check>
  double best_seconds(device_meter& meter, int repeats, Check check_result) const {
    double best = std::numeric_limits<double>::infinity();
    for (const auto algorithm : {CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2,
                                 CUSPARSE_SPMM_CSR_ALG3, CUSPARSE_SPMM_COO_ALG4}) {
      const sparse a = describe_graph(algorithm == CUSPARSE_SPMM_COO_ALG4);
      std::size_t bytes = 0;
      if (invoke(cusparseSpMM_bufferSize, a, algorithm, &bytes) == CUSPARSE_STATUS_NOT_SUPPORTED) {
        continue;
      }
      const support::device_array<std::byte> buffer(bytes);
      require(invoke(cusparseSpMM_preprocess, a, algorithm, buffer.data()));
      const auto multiply = [&] {
        require(invoke(cusparseSpMM, a, algorithm, buffer.data()));
      };
      const double seconds = meter.mean_seconds(multiply, repeats);
      best = check_result() ? std::min(best, seconds) : best;
    }
    if (std::isinf(best)) {
      throw std::logic_error("no algorithm of cuSPARSE gave the right sum");
    }
    return best;
  }

private:
  template <class Handle, auto Destroy>
  struct destroyer {
    void operator()(Handle handle) const { Destroy(handle); }
  };

  template <class Handle, auto Destroy>
  using owned = std::unique_ptr<std::remove_pointer_t<Handle>, destroyer<Handle, Destroy>>;

  using sparse = owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat>;
  using dense = owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;

  static constexpr bool is_double = std::is_same_v<T, double>;
  static constexpr cudaDataType compute_type = is_double ? CUDA_R_64F : CUDA_R_32F;
  static constexpr cudaDataType short_type = std::is_same_v<T, __half> ? CUDA_R_16F : CUDA_R_16BF;
  static constexpr cudaDataType value_type = sizeof(T) == 2 ? short_type : compute_type;

  static void require(cusparseStatus_t result) {
    if (result != CUSPARSE_STATUS_SUCCESS) {
      throw std::runtime_error(std::string("cuSPARSE: ") + cusparseGetErrorString(result));
    }
  }

  static dense describe(matrix_view<T> matrix) {
    cusparseDnMatDescr_t described = nullptr;
    require(cusparseCreateDnMat(&described, matrix.extent(0), matrix.extent(1), matrix.stride(0),
                                matrix.data_handle(), value_type, CUSPARSE_ORDER_ROW));
    return dense(described);
  }

  sparse describe_graph(bool as_coordinates) const {
    cusparseConstSpMatDescr_t described = nullptr;
    const auto edges = static_cast<std::int64_t>(rows_.size());
    const int* const targets = graph_.targets().data();
    require(as_coordinates
                ? cusparseCreateConstCoo(&described, graph_.rows(), graph_.columns(), edges,
                                         rows_.data(), targets, values_.data(), CUSPARSE_INDEX_32I,
                                         CUSPARSE_INDEX_BASE_ZERO, value_type)
                : cusparseCreateConstCsr(&described, graph_.rows(), graph_.columns(), edges,
                                         graph_.offsets().data(), targets, values_.data(),
                                         CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                         CUSPARSE_INDEX_BASE_ZERO, value_type));
    return sparse(described);
  }

  template <class Function, class Last>
  cusparseStatus_t invoke(Function function, const sparse& a, cusparseSpMMAlg_t algorithm,
                          Last last) const {
    const accumulator_t<T> one = 1;
    const accumulator_t<T> zero = 0;
    return function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE,
                    CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a.get(), x_.get(), &zero, y_.get(),
                    compute_type, algorithm, last);
  }

  csr_view<int, int> graph_;
  support::device_array<int> rows_;
  support::device_array<T> values_;
  dense x_;
  dense y_;
  owned<cusparseHandle_t, cusparseDestroy> handle_;
};

}  // namespace ballast::bench
