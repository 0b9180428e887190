#include <ballast/io/read_graph.hpp>

#include "test/io/support.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace {

using namespace ballast::io;
using doctest::Contains;

const std::string pattern = "%%MatrixMarket matrix coordinate pattern general\n";
const std::string real = "%%MatrixMarket matrix coordinate real general\n";

/// The edges in the file's own ids, as in "1>2 2>3".
template <class Vertex>
std::string edges_of(const edge_list<Vertex>& graph) {
  std::string text;
  for (std::size_t edge = 0; edge < graph.sources.size(); ++edge) {
    text += (edge == 0 ? "" : " ") + std::to_string(graph.ids.id_of(graph.sources[edge])) + ">" +
            std::to_string(graph.ids.id_of(graph.targets[edge]));
  }
  return text;
}

void check_all_read_as(const std::string& edges, std::initializer_list<std::string> texts) {
  for (const std::string& text : texts) {
    CAPTURE(text);
    CHECK(edges_of(parse_graph(text, "file")) == edges);
  }
}

void check_all_refused(std::initializer_list<std::pair<std::string, const char*>> cases) {
  for (const auto& test : cases) {
    CAPTURE(test.first);
    CHECK_THROWS_WITH_AS(parse_graph(test.first, "file"), Contains(test.second), parse_error);
  }
}

}  // namespace

TEST_CASE("an edge list's vertices are its ids in rising order") {
  const auto graph = parse_graph("70 5\n5 9223372036854775807\n70 5\n0 0\n", "file");
  CHECK(graph.rows == 4);
  CHECK(graph.columns == 4);
  CHECK(graph.sources == std::vector{2, 1, 2, 0});
  CHECK(graph.targets == std::vector{1, 3, 1, 0});
  CHECK_FALSE(graph.symmetric);
  CHECK(graph.ids.id_of(3) == INT64_MAX);
  CHECK(graph.ids.index_of(70) == 2);
  CHECK_FALSE(graph.ids.index_of(6));
  CHECK_FALSE(graph.ids.index_of(INT64_MIN));
}

TEST_CASE("ids of every width are ranked as a sorted set ranks them") {
  std::mt19937_64 random(1);
  for (int bits = 1; bits <= 63; ++bits) {
    std::vector<std::int64_t> ids(1000);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      // Repeats, and ids that differ in one bit, are what a faulty sort would separate or merge.
      const std::uint64_t flip = (random() % 2) << (random() % bits);
      ids[i] = i < 300 ? random() >> (64 - bits) : ids[random() % i] ^ flip;
    }
    const std::set<std::int64_t> expected(ids.begin(), ids.end());
    std::vector<std::int64_t> ranks = ids;
    const std::vector<std::int64_t> distinct = detail::rank_ids(ranks);
    REQUIRE(distinct == std::vector(expected.begin(), expected.end()));
    for (std::int64_t& rank : ranks) {
      rank = distinct.at(rank);
    }
    CHECK(ranks == ids);
  }
}

TEST_CASE("a long run of plain lines keeps its ids and its line count") {
  for (const std::string line : {"7 9\n", "7\t9\r\n", "7,9\n", "007;9\n"}) {
    std::string lines;
    for (int i = 0; i < 40; ++i) {
      lines += line;
    }
    const auto with_source = [&](const char* id) {
      return std::string(lines).append(id).append(line, line.find('7') + 1).append(lines);
    };
    const auto graph = parse_graph(with_source("9223372036854775807"), "file");
    CHECK(graph.targets == std::vector(81, 1));
    CHECK(graph.ids.id_of(graph.sources[40]) == INT64_MAX);
    check_all_refused({{with_source("9223372036854775808"), "line 41"},
                       {with_source("18446744073709551617"), "line 41"},
                       {with_source("7x"), "line 41"}});
  }
}

TEST_CASE("edge lists are read as people save them") {
  check_all_read_as("7>2 2>30",
                    {
                        "7 2\n2 30",
                        "\xEF\xBB\xBF 7\t\t2 \r\n\r\n2   30\r\n",
                        "7,2\r2,30\r",
                        "7 , 2,\n,,\n2, 30\n",
                        "7|2\n2|30\n",
                        "7;2;0,5\n;;\n2;30;1,5\n",
                        "\"7\",\"2\"\n\"2\",\"30\"\n",
                        "sep=;\nfrom;to\n7;2\n2;30\n",
                        "# note\n% note\n7 2 # note\n// note\n2 30\n",
                        "7.0,2.0\n2.0,30.0\n",
                        "7.000000000000000000e+00 2.000000000000000000e+00\n2.0e+00 3.0e+01\n",
                        "7 2 {'weight': 1, 'kind': 2}\n2 30 {}\n",
                        "7,2\n2,30,0.5\n",
                        "7,2,5\n2,30,\n",
                        "7,2,\"a, b\"\n2,30,c\n",
                    });
}

TEST_CASE("titles are skipped and headers choose the columns") {
  check_all_read_as("7>2 2>30", {
                                    "a b\n7 2\n2 30\n",
                                    "p q weight\n7 2 1\n2 30 1\n",
                                    "id,friend\n7,2\n2,30\n",
                                    "node,neighbour,weight\n7,2,1\n2,30\n",
                                    "Roads from Rome to Milan\n\n7 2\n2 30\n",
                                    "Roads 2024,,\n,,\nSource,Target,Weight\n7,2,1\n2,30,1\n",
                                    "TARGET,SOURCE\n2,7\n30,2\n",
                                    "weight\tto node\tfrom node\n\t2\t7\n1\t30\t2\n",
                                    "kind,src_id,dst_id\nroad,7,2\nrail,2,30\n",
                                    "id,node1,node2\n0,7,2\n1,2,30\n",
                                    "from,to,source,target\n1990,1995,7,2\n1991,1992,2,30\n",
                                    ",source,target\n0,7,2\n1,2,30\n",
                                    "\ta\tb\n0\t7\t2\n1\t2\t30\n",
                                    ",0,1\n0,7,2\n1,2,30\n",
                                    "\"\",\"V1\",\"V2\"\n\"1\",7,2\n\"2\",2,30\n",
                                    "Votes\n# ToNodeId\tFromNodeId\n2\t7\n30\t2\n",
                                });
}

TEST_CASE("a damaged or ambiguous edge list is refused with its line") {
  check_all_refused(
      {{"", "file: the file is empty"},
       {"# note\nsource,target\n", "file: the file holds no edges"},
       {"l 2\n2 3\n", "line 1: 'l 2' is not an edge"},
       {"a,b\nNA,2\n2,3\n", "line 2: 'NA,2' is not an edge"},
       {"1 x\n2 3\n", "line 1: the target id 'x' is not a whole number"},
       {",2,5\n2,3,5\n", "line 1: the source id '' is empty"},
       {"#DIV/0!,2\n2,3\n", "line 1: '#DIV/0!,2' is not an edge"},
       {"1,2\n#N/A,3\n", "line 2: the source id '#N/A'"},
       {"ann bob\nbob eve\n", "line 2: 'bob eve' is not an edge"},
       {"ann bob\nbob eve\n1 2\n", "line 1: 'ann bob' is not an edge"},
       {"1 2\n\n-3 4\n", "line 3: the source id '-3' is negative"},
       {"1 2\r3 99999999999999999999\r", "line 2: the target id '99999999999999999999' overflows"},
       {"1.5 2\n", "line 1: the source id '1.5'"},
       {"1,234 5,678\n", "line 1: the target id '234 5'"},
       {"5 1,234\n", "line 1: the target id '1,234'"},
       {"1,2\n1,234,5\n", "line 2: '1,234,5' has 3 fields, but the first edge has 2"},
       {"1 2 3 4\n2 3\n", "line 2: '2 3' has 2 fields, but the first edge has 4"},
       {"from to\n1 7 2\n", "line 2: '1 7 2' has 3 fields, but the header has 2"},
       {"1 2\n3\n", "line 2: expected a source and a target id"},
       {"1,2\n3;4\n", "line 2: expected a source and a target id, separated by ','"},
       {"1,2,\"a\n3,4,b\"\n", "line 1: a quote is not closed"},
       {"1\t2\t0.5\n3\t\t4\n", "line 2: '3\\t\\t4' has 2 fields"},
       {",0,1\n2,3,1\n", "line 1: ',0,1' is not an edge"},
       {"Source node Target node\n1 2 5\n", "line 1: cannot tell which columns"},
       {"# u -> v\n1 2 5\n", "line 1: cannot tell which columns"},
       {"\"V1\" \"V2\"\n\"1\" 7 2\n", "line 1: the header has no name for the first column"},
       {"id,a,b\n0,1,2\n", "line 1: cannot tell which columns"},
       {"target,other\n1,2\n", "line 1: cannot tell which columns"},
       {"% note\n3 3 2\n1 2 0.5\n2 3 0.5\n", "line 2: '3 3 2' may be sizes or an edge"},
       {"2 3\n1 2\n2 1\n2 2\n", "line 1: '2 3' may be sizes or an edge"}});
  CHECK_THROWS_WITH_AS(parse_graph("3 3\n1 2\n", "a.MTX"), Contains("needs a banner"), parse_error);
  check_all_read_as("3>2 2>1 1>0", {"3 2\n2 1\n1 0\n"});
  check_all_read_as("3>3 1>2 2>3", {"source target weight\n3 3 2\n1 2 1\n2 3 1\n"});
}

TEST_CASE("a Matrix Market entry is an edge whatever its value") {
  const auto graph = parse_graph(real + "% note\n2 4 3\n1 4 0\n2 1 -1e3\n1 4 nan\n", "file");
  CHECK(graph.rows == 2);
  CHECK(graph.columns == 4);
  CHECK(graph.sources == std::vector{0, 1, 0});
  CHECK(graph.targets == std::vector{3, 0, 3});
  CHECK_FALSE(graph.symmetric);
  CHECK(graph.ids.index_of(4) == 3);
  CHECK_FALSE(graph.ids.index_of(0));
  CHECK_FALSE(graph.ids.index_of(5));
  check_all_read_as("", {pattern + "0 0 0\n", "p sp 5 0\n"});
  check_all_read_as("1>2",
                    {"Title\n %matrixmarket MATRIX Coordinate Pattern General\r2 2 1\r1 2 9"});
}

TEST_CASE("a symmetry stores both directions, and the diagonal once") {
  for (const std::string symmetry : {"symmetric", "skew-symmetric", "hermitian"}) {
    const auto graph = parse_graph(
        "%%MatrixMarket matrix coordinate complex " + symmetry + "\n3 3 2\n3 1 1 1\n2 2 1 0\n", "");
    CHECK(graph.symmetric);
    CHECK(edges_of(graph) == "3>1 1>3 2>2");
  }
}

TEST_CASE("a bad Matrix Market file is refused with its line") {
  check_all_refused(
      {{pattern + "2 2 1\n0 1\n", "line 3: the source index is 0, but this format counts from 1"},
       {pattern + "3 2 1\n3 3\n", "line 3: the target index is 3, past the size 2"},
       {pattern + "2 2 2\n1 1\n", "line 2: the entry count is 2, but the file ends after 1"},
       {pattern + "2 2 1\n1 1\n2 2\n", "line 4: more entries than the 1 declared on line 2"},
       {pattern + "2 2 9000000000000000000\n", "line 2: the entry count is 9000000000000000000"},
       {pattern + "2147483648 1 0\n", "line 2: the size '2147483648' overflows the vertex type"},
       {pattern + "2 -2 0\n", "line 2: the size '-2' is negative"},
       {pattern + "2 2\n", "line 2: expected the size line"},
       {pattern, "line 1: expected the size line"},
       {real + "2 2 1\n1 1\n", "line 3: the banner calls for 3 fields"},
       {"%%MatrixMarket matrix coordinate real symmetric\n2 3 0\n", "line 2: the banner declares"},
       {"%%MatrixMarket matrix coordinate real\n", "line 1: the Matrix Market banner has ''"},
       {"%%MatrixMarket vector coordinate real general\n", "'vector' in place of 'matrix'"},
       {"%%MatrixMarket matrix array real general\n", "line 1: a Matrix Market 'array'"}});
}

TEST_CASE("DIMACS files") {
  const auto graph = parse_graph("c 9 roads\np sp 5 2\nc note\na 1 2 7\n\nA 4 1 0\n", "file");
  CHECK(graph.rows == 5);
  CHECK(edges_of(graph) == "1>2 4>1");
  check_all_refused({{"c note\na 1 2 7\n", "line 2: expected the DIMACS line 'p sp VERTICES ARCS'"},
                     {"p edge 2 1\ne 1 2\n", "line 1: expected the DIMACS line"},
                     {"p sp 2 1\na 1 2\n", "line 2: expected the DIMACS arc"},
                     {"p sp 2 1\na 0 1 1\n", "line 2: the source index is 0"},
                     {"p sp 2 2\na 1 2 1\n", "line 1: the entry count is 2"}});
}

TEST_CASE("the vertex type bounds the vertex count") {
  CHECK(edges_of(parse_graph<std::uint64_t>("p sp 5000000000 1\na 5000000000 1 1", "file")) ==
        "5000000000>1");
  std::string star;
  for (int leaf = 1; leaf < 127; ++leaf) {
    star += "0 " + std::to_string(leaf) + "\n";
  }
  CHECK(parse_graph<std::int8_t>(star, "file").rows == 127);
  CHECK_THROWS_WITH_AS(parse_graph<std::int8_t>(star + "0 127", "file"),
                       "file: 128 distinct ids overflow the vertex type", parse_error);
}

TEST_CASE("drop_isolated keeps the ids of touched and listed vertices") {
  auto graph = parse_graph(pattern + "2000000000 2000000000 2\n2000000000 5\n5 5\n", "file");
  drop_isolated(graph, {7, 5, 0, -1, 2000000001});
  CHECK(graph.rows == 3);
  CHECK(graph.columns == 3);
  CHECK(graph.ids.index_of(7) == 1);
  CHECK(edges_of(graph) == "2000000000>5 5>5");
  drop_isolated(graph, {});
  CHECK(graph.rows == 2);
  CHECK(edges_of(graph) == "2000000000>5 5>5");

  auto edgeless = parse_graph("p sp 9 0", "file");
  drop_isolated(edgeless, {});
  CHECK(edgeless.rows == 0);
  CHECK_FALSE(edgeless.ids.index_of(1));

  auto rectangle = parse_graph(pattern + "2 3 0\n", "file");
  CHECK_THROWS_AS(drop_isolated(rectangle, {}), std::invalid_argument);
}

TEST_CASE("a pipe is read by its content") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  std::ofstream(descriptor_path(ends[1])) << pattern << "3 3 1\n1 2\n";
  close(ends[1]);
  CHECK(edges_of(read_graph(descriptor_path(ends[0]))) == "1>2");
  close(ends[0]);
}

TEST_CASE("a digit damaged anywhere in an edge list is reported on its line") {
  for (const std::string text :
       {"10 2\n3 4\n", "1,20,\n3,4,\n", "u;v\n1;2\n3;40\n", "a\tb\n1\t2\n"}) {
    for (std::size_t i = 0; i < text.size(); ++i) {
      if (!detail::is_digit(text[i])) {
        continue;
      }
      const auto line = 1 + std::count(text.begin(), text.begin() + i, '\n');
      for (const char damage : {'O', '?', '\x7F'}) {
        const std::string damaged = std::string(text).replace(i, 1, 1, damage);
        CAPTURE(damaged);
        CHECK_THROWS_WITH(parse_graph(damaged, "file"),
                          Contains(("line " + std::to_string(line)).c_str()));
      }
    }
  }
}

TEST_CASE("published Matrix Market files" *
          doctest::skip(std::getenv("BALLAST_DATA_DIR") == nullptr)) {
  const auto read = [](const std::string& name) {
    const char* const data = std::getenv("BALLAST_DATA_DIR");
    REQUIRE(data != nullptr);
    return read_graph(std::filesystem::path(data) / "matrix-market" / (name + ".mtx"));
  };
  const char* const identity = "1>1 2>2 3>3";
  const char* const free_format = "1>1 2>2 3>3 4>4 5>5 1>4 4>2 4>5";
  const std::pair<const char*, const char*> cases[] = {
      {"coordinate_hermitian_row", "3>1 1>3 3>2 2>3 3>3"},
      {"coordinate_pattern_symmetric_row", "3>1 1>3 3>2 2>3"},
      {"coordinate_pattern_symmetric_row_general", "1>3 3>1 2>3 3>2"},
      {"coordinate_skew_symmetric_row", "3>1 1>3 3>2 2>3"},
      {"eye3_complex", identity},
      {"eye3_pattern", identity},
      {"kepner_gilbert_graph", "2>1 4>1 5>2 7>2 6>3 1>4 3>4 6>5 3>6 3>7 4>7 5>7"},
      {"matrix_coordinate_integer_general", identity},
      {"nist_ex1", "1>1 2>2 4>2 3>3 1>4 4>4 4>5 5>5"},
      {"nist_ex1_more_freeformat", free_format},
      {"permissive_banner_one_percent_eye3", identity},
      {"permissive_lines_indented", "1>1"},
      {"row_3by4", "1>1 1>2 1>3 1>4"},
      {"windows_lineendings_nist_ex1_more_freeformat", free_format}};
  for (const auto& test : cases) {
    CAPTURE(test.first);
    CHECK(edges_of(read(test.first)) == test.second);
  }
  CHECK_THROWS_WITH_AS(read("eye3_array"), Contains("'array'"), parse_error);
  CHECK_THROWS_WITH_AS(read("vector_coordinate"), Contains("'vector'"), parse_error);
}
