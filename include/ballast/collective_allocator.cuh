// Device memory for kernels, without device `malloc`: one collective allocation in place of a mass
// of small ones, after Wu, Yeh and Kuo (2019).
//
// An arena is a stack of bytes with a cursor. A warp, a block or a whole grid adds up its threads'
// requests with one scan, and moves the cursor with one atomic. Memory is given back all at once,
// by rewinding to a mark.

#pragma once

#include <ballast/allocator/allocate_each.cuh>
#include <ballast/allocator/arena.cuh>
#include <ballast/allocator/collectives.cuh>
