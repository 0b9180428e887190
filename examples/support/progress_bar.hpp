// A progress bar on standard error. It appears once a job has run for a while, on a terminal only.

#pragma once

#include <unistd.h>

#include <chrono>
#include <iostream>
#include <string>

namespace ballast::support {

class progress_bar {
public:
  progress_bar() = default;
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;

  ~progress_bar() {
    if (is_drawn_) {
      std::cerr << clear_line;
    }
  }

  /// `done` is from 0 to 1.
  void show(double done, const std::string& caption) {
    if (!is_terminal_ || clock::now() < next_draw_) {
      return;
    }
    std::string bar(static_cast<std::size_t>(done * width), '#');
    bar.resize(width, '.');
    std::cerr << clear_line << '[' << bar << "] " << static_cast<int>(100 * done) << "% "
              << caption;
    is_drawn_ = true;
    next_draw_ = clock::now() + interval;
  }

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::size_t width = 30;
  static constexpr std::chrono::milliseconds interval{200};
  static constexpr const char* clear_line = "\r\x1b[K";

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_drawn_ = false;
  clock::time_point next_draw_ = clock::now() + interval;
};

}  // namespace ballast::support
