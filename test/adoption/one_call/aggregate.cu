#include <ballast/aggregate.cuh>

extern "C" bool call(const ballast::csr_view<int, int>& graph, ballast::matrix_view<const __half> x,
                     ballast::matrix_view<__half> y) {
  ballast::aggregate_plan<> plan;
  return ballast::plan_aggregate(graph, plan).ok() && ballast::aggregate(plan, x, y).ok();
}
