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

void refused(const char* text, const char* words) {
  CAPTURE(text);
  check_refusal(words, [&] { read(text, "b.dat"); });
}

TEST_CASE("an item a line") {
  for (const char* const text :
       {"Order ID,Product\n1,5\n1,6\n2,5\n", "Order ID\tProduct ID\n1\t5\n1\t6\n2\t5\n",
        "tid item\n1 5\n1 6\n2 5\n", "id,Transaction-No,item\n1,1,5\n2,1,6\n3,2,5\n",
        "order;item;price\n1;5;1,5\n1;6;2,5\n2;5;1,5\n",
        "InvoiceNo,StockCode,Description,Quantity\n1,5,tea,6\n1,6,jam,6\n2,5,tea,2\n"}) {
    CAPTURE(text);
    CHECK(read(text) == "5+6/5/");
  }
  CHECK(read("order,tea\ntea,jam\n") == "order+tea/tea+jam/");
  CHECK(read("Transaction data\n1 2\n3\n") == "1+2/3/");
  refused("TID,Item\n1,milk,bread\n", "line 2: '1,milk,bread' has 3 fields, but the header has 2");
  refused("Order ID Product\n1 tea\n", "has 2 fields, but the header has 3");
  refused("Member_number,Date,itemDescription\n1,Mon,tea\n", "no column of baskets");
  refused("order_id,thing\n1,tea\n", "no column of items");
  refused("order_id,invoice_no,item\n1,1,tea\n", "both 'order_id' and 'invoice_no'");
  refused("order_id,item,product\n1,1,tea\n", "both 'item' and 'product'");
}

TEST_CASE("records are never taken for baskets") {
  for (const char* const text : {"user_id,movie_id,rating\n1,2,3\n", "SessionID;page\nx;home\n"}) {
    refused(text, "no columns of baskets and items");
  }
  std::string pairs;
  for (int i = 0; i < 12; ++i) {
    pairs += std::string(i < 6 ? "ann," : "bob,") + (i % 2 == 0 ? "tea\n" : "jam\n");
  }
  for (const std::string& text : {pairs, std::string("1,tea\n1,jam\n2,tea\n"),
                                  std::string("who,what,price\n1,tea,2.5\n1,jam,3\n")}) {
    refused(text.c_str(), "the first column may hold the baskets' ids");
  }
  CHECK(io::parse_baskets("Item 1,Item 2\n" + pairs, "b.csv").size() == 12);
  CHECK(io::parse_baskets(pairs + "tea,jam\n", "b.csv").size() == 13);
  CHECK(read("id,Item 1,Item 2\n1,tea,jam\n2,tea\n3,jam\n") == "tea+jam/tea/jam/");
  CHECK(read("1,2,3\n1,2\n1,3\n") == "1+2+3/1+2/1+3/");
  CHECK(read("liquid,SQUID\ntea,jam\n") == "liquid+SQUID/tea+jam/");
}

TEST_CASE("lines that are no baskets") {
  for (const char* const text :
       {"order,item,count\n1,tea,6\nTotal,,6\n", "tea,jam\ntea\nTOTAL:,3\n",
        "day,order,item,count\nMon,1,tea,6\nTotal,1,,6\n"}) {
    refused(text, "line 3");
    refused(text, "looks like a sum");
  }
  CHECK(read("order,item,count\n1,Total,6\n") == "Total/");
  CHECK(read("Total,tea\nTotal\n") == "Total+tea/Total/");
  CHECK(read("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n1 2\n", "b.txt") == "1+2/");
  refused("@relation shop\n@attribute tea {t}\n@data\nt\n", "ARFF");
}

TEST_CASE("numbered columns, and their padding") {
  for (const char* const text : {"\"V1\",\"V2\"\n\"a\",\"b\"\n\"a\",NA\n",
                                 "\"\",\"X1\",\"X2\"\n\"1\",\"a\",\"b\"\n\"2\",\"a\",NA\n",
                                 "0,1\na,b\na,\n", "col_0,col_1\na,b\na,\n", "a,b\na,NA\n"}) {
    CAPTURE(text);
    CHECK(read(text) == "a+b/a/");
  }
  CHECK(read("a,\"NA\"\nNA,b\n") == "a+NA/NA+b/");
  CHECK(read("a,NA\nb\n") == "a+NA/b/");
  CHECK(read("0,1\n2,3\n") == "0+1/2+3/");
  refused("tea,B1,B2\nmilk,bread\n", "may be a header or a basket");
  refused("B1,B2\nmilk,bread\n", "may be a header or a basket");
  CHECK(read("Item 1,Item 2\nB1,B2\nmilk,bread\n") == "B1+B2/milk+bread/");
}

TEST_CASE("lists in a cell are refused") {
  for (const char* const text : {"TID,Items\n1,\"a,b\"\n2,a\n", "TID,Items\n1,a b\n2,a\n",
                                 "\"a,b\"\n\"a\"\n", "1,\"a,b\"\n2,a\n"}) {
    refused(text, "looks like a list");
  }
  for (const char* const text :
       {"\"\",\"items\"\n\"1\",\"{a,b}\"\n", "\"items\"\n\"{a,b}\"\n", "['a', 'b']\n['a']\n",
        "[[1, 2],\n [3, 4]]\n", "7,\"('a', 'b')\"\n"}) {
    refused(text, "a list in brackets");
  }
  CHECK(read("tea,\"pens (red, blue)\"\n[new] jam,tea [large]\n") ==
        "tea+pens (red, blue)/[new] jam+tea [large]/");
  CHECK(read("(new) jam,tea :)\n") == "(new) jam+tea :)/");
  CHECK(read("order,item,note\n1,pens,\"(red, blue)\"\n") == "pens/");
}

TEST_CASE("tables of flags are refused") {
  for (const char* const text :
       {"tea,milk,jam\n1,0,1\n0,1,1\n", "tea,milk\nTrue,False\n", "tea,milk\n1.0,0.0\n",
        "tea,milk\nyes,no\n", "tea,milk,jam\n1,1,\n,1,\n", "tea milk jam\n1 1 0\n",
        "tea\twhole milk\tjam\n1\t\t1\n", "id,tea,jam\n7,t,?\n", "Sales\ntea,jam\n1,0\n",
        "tea jam\n\"7\" 1 0\n"}) {
    refused(text, "table of flags");
  }
  CHECK(read("x,y,z\nz,x,y\n") == "x+y+z/z+x+y/");
  CHECK(read("a,b,c\nd,,\n") == "a+b+c/d/");
}

TEST_CASE("refusals name the line and the cause") {
  refused("1 2\n3 x4\n", "b.dat: line 2: the item 'x4' is not a whole number");
  refused("1 x2\n3 4\n5 6\n", "line 1: the item 'x2'");
  refused("1 -2\n", "is negative");
  refused("1 4294967296\n", "does not fit 32 bits");
  refused("a,b\n\"c,d\n", "line 2: a quote is not closed");
  refused("Groceries export,\n\na,b\n", "line 1: 'Groceries export' may be a title");
  refused("a,b;c\nd,e;f\n", "both ',' and ';'");
  refused("order,item\n1,tea\n,jam\n", "line 3: the basket's id is missing");
}

}  // namespace
}  // namespace ballast::test
