#include "test/aggregate/support.cuh"

template ballast::status ballast::plan_aggregate(const csr_view<int, int>&, aggregate_plan<>&,
                                                 const env&);
template std::size_t ballast::plan_aggregate_workspace_bytes(const csr_view<int, int>&,
                                                             const aggregate_plan<>&);
