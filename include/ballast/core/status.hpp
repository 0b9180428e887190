// The result of a device call: a code, and a sentence that names the argument at fault.

#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace ballast {

enum class status_code : std::uint8_t {
  ok,
  invalid_argument,  // found on the host, before any work was queued
  invalid_data,      // found by a kernel
  out_of_memory,     // an allocation failed, or the workspace is too short
  cuda_error,
  out_of_range,  // the answer is too large for its type
  cancelled,     // by the caller's callback
};

/// What `status::or_throw` throws.
class error : public std::runtime_error {
public:
  error(status_code code, const std::string& message) : std::runtime_error(message), code_(code) {}

  status_code code() const noexcept { return code_; }

private:
  status_code code_;
};

class [[nodiscard]] status {
public:
  status() = default;
  status(status_code code, std::string message) : code_(code), message_(std::move(message)) {}

  bool ok() const noexcept { return code_ == status_code::ok; }
  status_code code() const noexcept { return code_; }
  const std::string& message() const noexcept { return message_; }

  void or_throw() const {
    if (!ok()) {
      throw error(code_, message_);
    }
  }

private:
  status_code code_ = status_code::ok;
  std::string message_;
};

namespace detail {

inline status invalid_argument(std::string message) {
  return {status_code::invalid_argument, std::move(message)};
}

inline status check_size(const char* name, std::size_t size, std::size_t needed) {
  if (size == needed) {
    return {};
  }
  return invalid_argument(std::string(name) + " has " + std::to_string(size) +
                          " elements, but needs " + std::to_string(needed));
}

}  // namespace detail
}  // namespace ballast

/// Returns from the enclosing function if `expression` gives a failed status.
#define BALLAST_TRY(expression)                                                  \
  do {                                                                           \
    if (::ballast::status ballast_status = (expression); !ballast_status.ok()) { \
      return ballast_status;                                                     \
    }                                                                            \
  } while (false)
