// Neighbour aggregation for graph neural networks, Y = reduce(A, X), after BinHAG (Lin, 2025).
//
// A plan packs rows with common neighbours into bins. A block loads each of a bin's neighbours
// once, sums the sets that many rows share into virtual nodes, and sends very dense parts to tensor
// cores. Where that does not pay, and for graphs with no plan, a balanced CSR kernel runs.

#pragma once

#include <ballast/aggregate/backward.cuh>
#include <ballast/aggregate/forward.cuh>
#include <ballast/aggregate/gcn_scales.cuh>
#include <ballast/aggregate/plan.cuh>
#include <ballast/aggregate/tuning.cuh>
