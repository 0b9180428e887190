// Reads the pattern of a Matrix Market coordinate file as a graph.

#pragma once

#include <ballast/io/graph/declared_graph.hpp>
#include <ballast/io/text/matrix_market_banner.hpp>
#include <ballast/io/text/row.hpp>

#include <utility>

namespace ballast::io::detail {

/// `lines` is at the banner.
template <class Vertex>
edge_list<Vertex> read_matrix_market(line_reader lines) {
  const matrix_market_banner banner = read_banner(lines);
  if (banner.is_array) {
    lines.fail("a Matrix Market 'array' is dense, not a graph; save it in 'coordinate' format");
  }

  const row sizes = read_size_line(lines, banner);
  declared_graph<Vertex> graph(lines, sizes[0], sizes[1], sizes[2], banner.symmetric);
  for (row fields; fields.read_next(lines, blanks);) {
    check_entry_fields(lines, fields, banner);
    graph.add(fields[0], fields[1]);
  }
  return std::move(graph).finish();
}

}  // namespace ballast::io::detail
