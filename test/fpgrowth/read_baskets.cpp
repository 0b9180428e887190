// Basket files as people save them.

#include <ballast/io/read_baskets.hpp>

#include "test/support/refusal.hpp"

namespace ballast::test {
namespace {

/// Such as "a+b/c/" for two baskets.
std::string read(std::string_view text, std::string_view name = "baskets.csv") {
  const io::basket_list baskets = io::parse_baskets(text, name);
  std::string shown;
  for (std::size_t i = 0; i < baskets.size(); ++i) {
    for (std::int64_t at = baskets.offsets[i]; at < baskets.offsets[i + 1]; ++at) {
      shown += (at > baskets.offsets[i] ? "+" : "") + baskets.name_of(baskets.items[at]);
    }
    shown += '/';
  }
  return shown;
}

TEST_CASE("numbers") {
  for (const char* const text :
       {"1 20 \n4294967295\n", "\xEF\xBB\xBF\r\n 1  20\r\n\r\n4294967295", "1\t20\n4294967295\n",
        "Our baskets\n# a, b; c\n1 20\n4294967295\n", "Sales, by day\n1 20\n4294967295\n",
        "1,20\n4294967295,\n", ",0,1\n0,1,20.0\n1,4294967295,\n"}) {
    CAPTURE(text);
    CHECK(read(text, "baskets.dat") == "1+20/4294967295/");
  }
  CHECK(read("").empty());
  CHECK(read("10,9,a,4006381333931\n") == "10+9+a+4006381333931/");
  CHECK(io::parse_baskets("10,b,9,a\n", "x").names ==
        std::vector<std::string>{"9", "10", "a", "b"});
}

TEST_CASE("names") {
  for (const char* const text :
       {"whole milk,tea\ntea\n", " whole milk , tea ,,\n,,\n\n\"tea \"\n", "whole milk;tea\rtea\r",
        "whole milk\ttea\ntea\n", "sep=|\nwhole milk|tea\ntea\n",
        "# Tuesday\nwhole milk,tea\ntea\n", "Item 1,Item 2\nwhole milk,tea\ntea,\n",
        "Item(s),Item 1,Item 2\n2,whole milk,tea\n1,tea,\n", "```csv\nwhole milk,tea\ntea\n```",
        "Shop\nV1,V2\nwhole milk,tea\ntea\n",
        "Order_ID,Day,Product\n7,Mon,whole milk\n3,Mon,tea\n7,Mon,tea\n"}) {
    CAPTURE(text);
    CHECK(read(text) == "whole milk+tea/tea/");
  }
  CHECK(read("\"salt, fine\",\"7\"\" tin\",#1\n#1,Tea,tea\n") ==
        "salt, fine+7\" tin+#1/#1+Tea+tea/");
  CHECK(read("whole milk\ntea\n") == "whole milk/tea/");
  CHECK(read("milk tea\ntea\n", "baskets.txt") == "milk+tea/tea/");
  CHECK(read("\"data cable\"\nmilk,tea\n") == "data cable/milk+tea/");
  CHECK(read("soup\nmilk,tea\n") == "soup/milk+tea/");
  CHECK(read("i1,i2\ni2,i3\n") == "i1+i2/i2+i3/");
}

TEST_CASE("refusals name the line and the cause") {
  const auto refused = [](const char* text, const char* words) {
    check_refusal(words, [&] { read(text, "b.dat"); });
  };
  refused("1 2\n3 x4\n", "b.dat: line 2: the item 'x4' is not a whole number");
  refused("1 x2\n3 4\n5 6\n", "line 1: the item 'x2'");
  refused("1 -2\n", "is negative");
  refused("1 4294967296\n", "does not fit 32 bits");
  refused("a,b\n\"c,d\n", "line 2: a quote is not closed");
  refused("Groceries export,\n\na,b\n", "line 1: 'Groceries export' may be a title");
  refused("a,b;c\nd,e;f\n", "both ',' and ';'");
  refused("tea,milk,jam\n1,0,1\n0,1,1\n", "table of flags");
  refused("tea,milk\nTrue,False\n", "table of flags");
  refused("order,item\n1,tea\n,jam\n", "line 3: the basket's id is missing");
}

}  // namespace
}  // namespace ballast::test
