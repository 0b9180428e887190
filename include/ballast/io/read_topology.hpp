// Reads the matrix that `nvidia-smi topo -m` prints.

#pragma once

#include <ballast/io/text/read_file.hpp>
#include <ballast/io/text/row.hpp>
#include <ballast/job_scheduler/topology.hpp>

#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace ballast::io {
namespace detail {

/// A line in lower case, with blanks for separators, for a web page's no-break spaces and for
/// colour codes such as ESC[4m, whose ESC is often lost in pasting.
inline std::string plain_topology_line(std::string_view line) {
  std::string plain = lower_case(line);
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] == '[') {
      const std::size_t last = plain.find_first_not_of("0123456789;", i + 1);
      if (last != std::string::npos && plain[last] == 'm') {
        plain.replace(i, last + 1 - i, last + 1 - i, ' ');
      }
    } else if (plain.compare(i, 2, "\xC2\xA0") == 0) {
      plain.replace(i, 2, "  ");
    } else if (std::string_view("\x1B,;|\"").find(plain[i]) != std::string_view::npos) {
      plain[i] = ' ';
    }
  }
  return plain;
}

inline std::optional<gpu_link> parse_link(std::string_view cell) {
  if (cell == "x") {
    return gpu_link::self;
  }
  if (cell == "soc") {
    return gpu_link::sys;  // Its name in old drivers.
  }
  for (auto rank = static_cast<std::uint8_t>(gpu_link::sys); gpu_link{rank} <= nvlink(max_nvlinks);
       ++rank) {
    if (cell == lower_case(link_name(gpu_link{rank}))) {
      return gpu_link{rank};
    }
  }
  return std::nullopt;
}

inline bool names_gpu(std::string_view cell) {
  return cell.size() > 3 && starts_with(cell, "gpu") && is_digit(cell[3]);
}

struct topology_columns {
  std::size_t gpus = 0;
  std::size_t devices = 0;  // the GPUs, then the NICs
};

inline topology_columns count_columns(const line_reader& lines, const row& header) {
  topology_columns columns;
  while (header[columns.gpus] == "gpu" + std::to_string(columns.gpus)) {
    ++columns.gpus;
  }
  if (columns.gpus > node_topology::max_gpus) {
    lines.fail("a node may have at most " + std::to_string(node_topology::max_gpus) + " GPUs");
  }
  while (columns.devices < header.size() && header[columns.devices] != "cpu" &&
         header[columns.devices] != "numa") {
    ++columns.devices;
  }
  return columns;
}

/// The NICs' cells are counted too, or one would slide into the place of a lost cell.
inline std::vector<gpu_link> read_links(const line_reader& lines, const row& cells,
                                        const topology_columns& columns) {
  std::vector<gpu_link> links;
  while (const std::optional<gpu_link> link = parse_link(cells[links.size() + 1])) {
    links.push_back(*link);
  }
  const std::string_view next = cells[links.size() + 1];
  if (links.size() < columns.devices && !next.empty() && !is_digit(next[0]) && next != "n/a") {
    lines.fail(quote(next) + " is not a link; those are X, NV#, PIX, PXB, PHB, NODE and SYS");
  }
  if (links.size() != columns.devices) {
    lines.fail("the matrix is ragged: this row has " + std::to_string(links.size()) +
               " links, but the header names " + std::to_string(columns.devices) + " devices");
  }
  links.resize(columns.gpus);
  return links;
}

}  // namespace detail

/// Parses a matrix held in memory. Throws parse_error, whose message starts with `name`.
inline node_topology parse_topology(std::string_view text, std::string_view name) {
  detail::line_reader lines(text, name);
  detail::topology_columns columns;
  link_matrix links;
  while (lines.next()) {
    const std::string line = detail::plain_topology_line(lines.line());
    const detail::row cells(line, detail::blanks);
    if (!detail::names_gpu(cells[0])) {
      continue;  // A prompt, a NIC's row or the legend.
    }
    if (columns.gpus == 0 && cells[0] == "gpu0" && !detail::parse_link(cells[1])) {
      columns = detail::count_columns(lines, cells);
    } else if (links.size() < columns.gpus && cells[0] == "gpu" + std::to_string(links.size())) {
      links.push_back(detail::read_links(lines, cells, columns));
      try {
        ballast::detail::check_link_row(links, links.size() - 1);
      } catch (const std::invalid_argument& fault) {
        lines.fail(fault.what());
      }
    } else {
      lines.fail(quote(lines.line()) + " is out of place: the file must hold one matrix, with a " +
                 "header and then a row for each of its GPUs, from GPU0 up");
    }
  }
  if (columns.gpus == 0) {
    throw parse_error(name, 0, "no header starts with GPU0; save what 'nvidia-smi topo -m' prints");
  }
  if (links.size() < columns.gpus) {
    throw parse_error(name, 0,
                      "the matrix is ragged: GPU" + std::to_string(links.size()) + " has no row");
  }
  return node_topology(std::move(links));
}

/// Reads a matrix from a file or a pipe. Throws std::system_error if it cannot be read, and
/// parse_error for bad content.
inline node_topology read_topology(const std::filesystem::path& path) {
  return parse_topology(read_file(path), path.string());
}

}  // namespace ballast::io
