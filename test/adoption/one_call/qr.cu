#include <ballast/qr.cuh>

extern "C" bool call(ballast::qr_context& context, ballast::matrix_view<double> a,
                     ballast::span<double> tau) {
  return ballast::qr(context, a, tau).ok();
}
