#include "examples/support/device_qr.cuh"

#include <cmath>
#include <limits>

BALLAST_QR_INSTANCES()

namespace ballast::support {
namespace {

struct uniform {
  std::uint64_t seed;

  __device__ double operator()(std::int64_t /*i*/, std::int64_t row,
                               std::int64_t /*column*/) const {
    return static_cast<double>(detail::mix_bits(seed + row) >> 11) * 0x1p-52 - 1;
  }
};

/// The largest sum over a column of |entry(row, column)|, or NaN.
template <class Entry>
long double norm_1(std::int64_t rows, std::int64_t columns, Entry entry) {
  long double largest = 0;
  for (std::int64_t column = 0; column < columns; ++column) {
    long double sum = 0;
    for (std::int64_t row = 0; row < rows; ++row) {
      sum += std::abs(entry(row, column));
    }
    largest = sum > largest || std::isnan(sum) ? sum : largest;
  }
  return largest;
}

}  // namespace

template <class T>
void fill_randomly(const device_matrices<T>& matrices, std::uint64_t seed) {
  const auto all = detail::qr::packed(matrices.values.data(), matrices.values.size(), 1);
  detail::qr::assign<T>({all}, uniform{detail::mix_bits(seed)}, env()).or_throw();
}

template <class T>
qr_ratios find_ratios(qr_context& context, const device_matrices<T>& original,
                      const device_matrices<T>& factors, span<const T> tau) {
  const std::int64_t m = original.rows;
  const std::int64_t n = original.columns;
  const std::int64_t k = std::min(m, n);
  if (k == 0) {
    return {0, 0};
  }
  const device_matrices<T> rotated(m, n);
  const device_matrices<T> q(m, k);
  const device_matrices<T> gram(k, k);
  rotated.copy_from(original);
  apply_q(context, q_product::qt_c, factors.view(), tau.first(k), rotated.view()).or_throw();
  form_q(context, factors.view(), tau.first(k), q.view()).or_throw();
  const detail::qr::blas& blas = context.resources().main_blas;
  const auto q_ref = detail::qr::ref_of(q.view());
  blas.use(nullptr).or_throw();
  blas.multiply(1, q_ref.transposed(), q_ref, 0, detail::qr::ref_of(gram.view())).or_throw();

  const std::vector<T> a = original.values.to_host();
  const std::vector<T> r = factors.values.to_host();
  const std::vector<T> qt_a = rotated.values.to_host();
  const std::vector<T> qt_q = gram.values.to_host();
  const long double size = norm_1(m, n, [&](auto i, auto j) { return a[j * m + i]; });
  const long double residual =
      norm_1(m, n, [&](auto i, auto j) { return (i <= j ? r[j * m + i] : 0) - qt_a[j * m + i]; });
  const long double loss =
      norm_1(k, k, [&](auto i, auto j) { return (i == j ? 1 : 0) - qt_q[j * k + i]; });
  const long double unit = static_cast<long double>(m) * std::numeric_limits<T>::epsilon() / 2;
  return {static_cast<double>(residual == 0 ? 0 : residual / size / unit),
          static_cast<double>(loss / unit)};
}

template void fill_randomly(const device_matrices<float>&, std::uint64_t);
template void fill_randomly(const device_matrices<double>&, std::uint64_t);
template qr_ratios find_ratios(qr_context&, const device_matrices<float>&,
                               const device_matrices<float>&, span<const float>);
template qr_ratios find_ratios(qr_context&, const device_matrices<double>&,
                               const device_matrices<double>&, span<const double>);

}  // namespace ballast::support
