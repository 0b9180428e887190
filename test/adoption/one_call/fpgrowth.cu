#include <ballast/fpgrowth.cuh>

extern "C" bool call(const ballast::csr_view<int, int>& baskets, ballast::itemsets<int>& found) {
  return ballast::fpgrowth(baskets, ballast::min_support{0.01}, found).ok();
}
