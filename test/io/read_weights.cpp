#include <ballast/io/read_weights.hpp>

#include "test/support/refusal.hpp"

namespace ballast::test {
namespace {

using integers = std::vector<std::int64_t>;

TEST_CASE("weights as people save them") {
  for (const char* text : {"3\n10\n7\n",
                           "\uFEFF3\r\n10\r\n\r\n7",
                           "3\r10\r7\r",
                           " 3 \n\t10\n007\n",
                           "# jobs\n3\n10\n7\n",
                           "weight\n3\n10\n7\n",
                           "Job weights\n\nSeconds\n3\n10\n7\n",
                           "Job weights\nweight\n3\n10\n7\n",
                           "\"3\"\n\"10\"\n\"7\"\n",
                           "3,,\n,,\n10,,\n7,,\n",
                           "3 10 7\n",
                           "```csv\n3\n10\n7\n```\n",
                           "V1\n3\n10\n7\n",
                           "op,weight\nsum,3\n# old,5\nmax,10\nmin,7\n",
                           "3, 10, 7",
                           "name,Weight\na,3\nb,10\nc,7\n",
                           "sep=;\nweight;id\n3;1\n10;2\n7;3\n",
                           ",weight\n0,3\n1,10\n2,7\n",
                           "id weight\n0 3\n1 10\n2 7\n",
                           "name\tweight\nbig job\t3\n\t10\nc\t7\n"}) {
    INFO(std::string(text));
    CHECK(io::parse_weights(text, "w") == io::weight_list(integers{3, 10, 7}));
  }
  CHECK(io::parse_weights("id;weight\na;10,5\nb;1.200", "w") ==
        io::weight_list(std::vector{10.5, 1.2}));
  CHECK(io::parse_weights("9007199254740993", "w") == io::weight_list(integers{9007199254740993}));
  CHECK(io::parse_weights("3\n.5\n+1e2\n4\n", "w") ==
        io::weight_list(std::vector{3.0, 0.5, 100.0, 4.0}));
}

TEST_CASE("bad and ambiguous weights") {
  const std::pair<const char*, const char*> cases[] = {
      {"", "holds no weights"},
      {"a,3\nb,4\n", "headed 'weight'"},
      {"3\n-4\n", "line 2: the weight '-4' is negative"},
      {"nan\n4\n", "line 1: the weight 'nan'"},
      {"#N/A\n4\n", "line 1"},
      {"3\n1e999\n", "line 2"},
      {"3\n4kg\n", "line 2"},
      {"3\ntotal\n", "line 2"},
      {"3\n1,5\n", "line 2"},
      {"1,5\n2,5\n", "decimal point"},
      {"3\n1.200\n", "may mark thousands"},
      {"id;weight\na;1,200\n", "line 2: the comma in the weight '1,200' may mark decimals"},
      {"id,weight\na,1\nTotal,1\n", "line 3: 'Total,1' looks like a sum"},
      {"weight,id\n1,a\n1,Sum:\n", "looks like a sum"},
      {"name,weight\n#1,10\nb,2\n", "line 2: '#1,10' may be a comment or a row"},
      {"$100\n2\n", "line 1"},
      {"l00\n2\n", "line 1"},
      {"weight\n1\n\"\"\n2\n", "line 3: a value is missing"},
      {"1,200, 3,400, 950", "thousands"},
      {"id,time\n1,5\n", "head their column"},
      {"0 3\n1 4\n", "line 1"},
      {"99999999999999999999\n", "overflows"},
      {"id,weight\n1,2,5\n", "line 2"},
      {"id,weight\n1,\n", "line 2"},
  };
  for (const auto& each : cases) {
    INFO(std::string(each.first));
    check_refusal(each.second, [&] { io::parse_weights(each.first, "w"); });
  }
}

}  // namespace
}  // namespace ballast::test
