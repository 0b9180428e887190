// Device memory is passed as cuda::std::span. These make one from what users hold.

#pragma once

#include <cuda/std/span>
#include <cuda/std/type_traits>

#include <cstddef>
#include <functional>
#include <memory>

namespace ballast {

using cuda::std::span;

namespace detail {

template <class Container, class = void>
inline constexpr bool is_host_container = false;

template <class Container>
using host_allocator_for = std::allocator<typename Container::value_type>;

template <class Container>
using allocator_of = typename Container::allocator_type;

template <class Container>
inline constexpr bool is_host_container<Container, cuda::std::void_t<allocator_of<Container>>> =
    cuda::std::is_same_v<allocator_of<Container>, host_allocator_for<Container>>;

template <class A, class B>
bool overlap(span<A> a, span<B> b) {
  const void* const a_first = a.data();
  const void* const b_first = b.data();
  return std::less<>()(a_first, b.data() + b.size()) && std::less<>()(b_first, a.data() + a.size());
}

}  // namespace detail

template <class T>
span<T> as_span(T* data, std::size_t size) {
  return {data, size};
}

/// Views a `thrust::device_vector`, an `rmm::device_uvector` or any contiguous device container.
template <class Container>
auto as_span(Container& container) {
  static_assert(!detail::is_host_container<Container>, "This container is in host memory");
  if constexpr (cuda::std::is_pointer_v<decltype(container.data())>) {
    return ballast::as_span(container.data(), container.size());
  } else {
    return ballast::as_span(container.data().get(), container.size());
  }
}

}  // namespace ballast
