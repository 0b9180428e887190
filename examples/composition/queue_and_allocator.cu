// The block queue and the collective allocator in one kernel. Few numbers are multiples of 12, so
// the queue gathers those for full warps, which then allocate a list of divisors for each.

#include <ballast/collective_allocator.cuh>
#include <ballast/frontier_queue.cuh>

#include <thrust/device_vector.h>

#include <iostream>
#include <vector>

namespace {

constexpr int block_threads = 128;
constexpr int numbers = 3000;

struct divisors {
  int* values;
  int count;
};

__device__ divisors list_divisors(int number, const ballast::warp_allocator<>& allocator) {
  int count = 0;
  for (int divisor = 1; divisor <= number; ++divisor) {
    count += number % divisor == 0 ? 1 : 0;
  }
  divisors list{static_cast<int*>(allocator.allocate(count * sizeof(int))), 0};
  for (int divisor = 1; list.values != nullptr && divisor <= number; ++divisor) {
    if (number % divisor == 0) {
      list.values[list.count++] = divisor;
    }
  }
  return list;
}

__global__ void list_multiples_of_12(ballast::arena_ref arena, divisors* lists) {
  using queue_type = ballast::block_frontier_queue<int, block_threads>;
  __shared__ queue_type::TempStorage storage;
  queue_type queue(storage);

  const auto consume = [&](ballast::span<const int> items) {
    if (threadIdx.x < items.size()) {
      lists[items[threadIdx.x]] =
          list_divisors(items[threadIdx.x], ballast::warp_allocator<>(arena));
    }
  };
  for (int first = 0; first < numbers; first += block_threads) {
    const int number = first + static_cast<int>(threadIdx.x);
    queue.push_if(number < numbers && number % 12 == 0, number, consume);
  }
  queue.drain(consume);
}

}  // namespace

int main() {
  ballast::arena memory(1 << 20);
  thrust::device_vector<divisors> lists(numbers);
  list_multiples_of_12<<<1, block_threads>>>(memory.ref(), lists.data().get());

  ballast::arena_usage usage;
  memory.usage(usage).or_throw();
  const divisors of_60 = lists[60];
  const thrust::device_ptr<int> first(of_60.values);
  const std::vector<int> found(first, first + of_60.count);
  std::cout << "divisors of 60: " << found.size() << "\nbytes allocated: " << usage.cursor << '\n';
  return found == std::vector{1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60} ? 0 : 1;
}
