// Scratch memory from each of an env's sources, and spans from users' containers.

#include <ballast/core/validate.cuh>

#include "test/support/device.cuh"
#include "test/support/graphs.cuh"

#include <thrust/device_ptr.h>

#include <new>

namespace ballast::test {
namespace {

struct counting_allocator {
  enum class behaviour : std::uint8_t { works, throws, gives_null };

  behaviour mode = behaviour::works;
  std::size_t taken = 0;
  std::size_t returned = 0;
  cudaStream_t last_stream = nullptr;

  void* allocate(std::size_t bytes, cudaStream_t on) {
    if (mode == behaviour::throws) {
      throw std::bad_alloc();
    }
    void* memory = nullptr;
    if (mode == behaviour::works) {
      require_ok(cudaMallocAsync(&memory, bytes, on));
      taken += bytes;
      last_stream = on;
    }
    return memory;
  }

  void deallocate(void* memory, std::size_t bytes, cudaStream_t on) {
    require_ok(cudaFreeAsync(memory, on));
    returned += bytes;
  }
};

TEST_CASE("a caller's allocator") {
  const auto stored = upload({{1}, {0}});
  const csr_view graph = stored.view();
  const stream own;
  counting_allocator allocator;
  require_ok(validate(graph, {own.get(), allocator}));
  CHECK(allocator.taken == validate_workspace_bytes(graph));
  CHECK(allocator.last_stream == own.get());

  // The call fails after it has allocated.
  CHECK_FALSE(validate(graph, env(own.get(), allocator).with_sm_limit(0)).ok());
  CHECK(allocator.returned == 2 * validate_workspace_bytes(graph));

  allocator.mode = counting_allocator::behaviour::throws;
  check_failure(validate(graph, {own.get(), allocator}), status_code::out_of_memory, "bad_alloc");
  allocator.mode = counting_allocator::behaviour::gives_null;
  check_failure(validate(graph, {own.get(), allocator}), status_code::out_of_memory, "null");
  CHECK(allocator.returned == allocator.taken);
}

TEST_CASE("an empty workspace is short, not a request to allocate") {
  check_failure(validate(upload({{0}}).view(), {nullptr, span<std::byte>()}),
                status_code::out_of_memory, "workspace has 0 bytes");
}

TEST_CASE("or_throw keeps the code and the sentence") {
  CHECK_NOTHROW(status().or_throw());
  try {
    status(status_code::invalid_data, "a sentence").or_throw();
    FAIL("nothing was thrown");
  } catch (const error& thrown) {
    CHECK(thrown.code() == status_code::invalid_data);
    CHECK(std::string(thrown.what()) == "a sentence");
  }
}

TEST_CASE("as_span takes raw and Thrust pointers") {
  struct thrust_style {
    thrust::device_ptr<const int> first;

    thrust::device_ptr<const int> data() const { return first; }
    static std::size_t size() { return 2; }
  };
  const device_array<int> array(3);
  const thrust_style vector{thrust::device_pointer_cast(array.data())};
  CHECK(as_span(array).data() == array.data());
  CHECK(as_span(array).size() == 3);
  CHECK(as_span(vector).data() == array.data());
  CHECK(as_span(vector).size() == 2);
}

}  // namespace
}  // namespace ballast::test
