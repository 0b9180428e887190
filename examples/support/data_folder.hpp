// The optional folder of real inputs that BALLAST_DATA_DIR names.

#pragma once

#include <ballast/io/read_graph.hpp>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <string>

namespace ballast::support {

/// Empty if there is none.
inline std::filesystem::path data_folder() {
  const char* const folder = std::getenv("BALLAST_DATA_DIR");
  return folder != nullptr ? folder : "";
}

/// Reads one of its graphs, which may be packed with xz.
inline io::edge_list<> read_data_graph(const std::string& name, const char* folder = "graphs") {
  const std::filesystem::path path = data_folder() / folder / name;
  if (path.extension() != ".xz") {
    return io::read_graph(path);
  }
  // Passed in the environment, so that the shell never parses the path.
  setenv("BALLAST_PACKED", path.c_str(), 1);
  // NOLINTNEXTLINE(bugprone-command-processor)
  const std::unique_ptr<FILE, int (*)(FILE*)> pipe(popen("xz -dc -- \"$BALLAST_PACKED\"", "r"),
                                                   pclose);
  if (pipe == nullptr) {
    throw std::runtime_error("cannot run xz");
  }
  return io::read_graph("/dev/fd/" + std::to_string(fileno(pipe.get())));
}

}  // namespace ballast::support
