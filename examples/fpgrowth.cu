// Finds the frequent itemsets and association rules of a basket file, or of generated baskets.

#include <ballast/fpgrowth.cuh>
#include <ballast/io/output_file.hpp>
#include <ballast/io/read_baskets.hpp>

#include "examples/support/device_baskets.cuh"
#include "examples/support/program.hpp"
#include "examples/support/progress_bar.hpp"

#include <csignal>
#include <iomanip>
#include <optional>
#include <sstream>
#include <utility>

namespace {

namespace io = ballast::io;
namespace support = ballast::support;
using item = std::uint32_t;
using transactions_view = ballast::csr_view<item, std::int64_t>;

constexpr int generated_count = 10;

struct options {
  static constexpr const char* description = "Frequent itemsets and association rules on the GPU";

  std::optional<std::string> file;
  std::optional<std::string> output;
  std::optional<std::string> rules_output;
  std::optional<std::int64_t> min_count;
  std::optional<double> min_support;
  std::optional<double> confidence;
  std::optional<std::int64_t> max_length;
  std::optional<std::int64_t> top;
  std::optional<std::size_t> memory;
  std::pair<int, int> shard{0, 1};
  std::int64_t repeat = 1;
  bool closed = false;
  bool maximal = false;

  void add_to(CLI::App& app) {
    const auto whole = [&](const char* name, auto& value, const char* type, const char* help) {
      return app.add_option(name, value, help)
          ->type_name(type)
          ->transform(support::whole_number(1));
    };
    app.add_option("BASKETS", file, "FIMI, or CSV with item names (default: generated)");
    app.add_option("--min-support", min_support, "Keep itemsets in this share of the baskets")
        ->type_name("F")
        ->excludes(whole("--min-count", min_count, "N", "Keep itemsets in at least N baskets"));
    app.add_flag("--maximal", maximal, "Only those with no frequent superset")
        ->excludes(app.add_flag("--closed", closed, "Only those with no superset as frequent"));
    whole("--max-length", max_length, "L", "Only those of at most L items");
    whole("--top", top, "K", "Only the K most frequent");
    app.add_option("--output", output, "Write each itemset's support and items")->type_name("FILE");
    auto* const rules = app.add_option("--rules", confidence, "Find the rules of this confidence")
                            ->type_name("CONFIDENCE");
    app.add_option("--rules-output", rules_output, "Write the rules")
        ->type_name("FILE")
        ->needs(rules);
    app.add_option("--shard", shard, "Mine part I of N, from 0")
        ->type_name("I N")
        ->transform(support::whole_number(0))
        ->excludes(rules);
    app.add_option("--memory", memory, "The most scratch memory to use, such as 512MiB")
        ->transform(CLI::AsSizeValue(true));
  }

  ballast::fpgrowth_options mining() const {
    if (file && !min_count && !min_support && (!top || confidence)) {
      throw std::invalid_argument(std::string("give --min-count or --min-support") +
                                  (top ? ", as --top does not limit the rules" : ""));
    }
    ballast::fpgrowth_options result =
        ballast::min_count{min_count.value_or(file ? 1 : generated_count)};
    if (min_support) {
      result.threshold = ballast::min_support{*min_support};
    }
    if (closed || maximal) {
      result.kind = closed ? ballast::itemset_kind::closed : ballast::itemset_kind::maximal;
    }
    result.max_length = max_length;
    result.top_k = top;
    result.shard = {shard.first, shard.second};
    result.memory_budget = memory;
    return result;
  }
};

volatile std::sig_atomic_t interrupted = 0;

/// The first Ctrl-C cancels the miner, so that no half-written file is left. A second one kills.
void interrupt(int signal) {
  interrupted = 1;
  static_cast<void>(std::signal(signal, SIG_DFL));
}

/// `text` as a cell that a spreadsheet or a TSV reader takes as text, and as one field.
std::string cell(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@") == 0 && !io::detail::is_number(text);
  std::string plain = is_formula ? "'" + text : text;
  if (plain.find_first_of("\t\"") == std::string::npos) {
    return plain;
  }
  std::ostringstream quoted;
  quoted << std::quoted(plain, '"', '"');
  return quoted.str();
}

void write_itemsets(std::ostream& out, const io::basket_list& baskets,
                    const support::host_itemsets& sets) {
  std::string line;
  for (std::size_t i = 0; i < sets.supports.size(); ++i) {
    line = std::to_string(sets.supports[i]);
    for (std::int64_t at = sets.offsets[i]; at < sets.offsets[i + 1]; ++at) {
      line += '\t';
      line += cell(baskets.name_of(sets.items[at]));
    }
    out << line << '\n';
  }
}

void write_rules(std::ostream& out, const io::basket_list& baskets,
                 const ballast::rule_set<item>& found) {
  const support::host_itemsets sets(found.frequent.view());
  const auto side = [&](unsigned set) {
    std::ostringstream names;  // a CSV row
    for (const item one : sets[set]) {
      const std::string name = baskets.name_of(one);
      names << (names.tellp() > 0 ? "," : "");
      name.find_first_of(",\"") == std::string::npos ? names << name
                                                     : names << std::quoted(name, '"', '"');
    }
    return cell(names.str());
  };
  out << "antecedent\tconsequent\tsupport\tconfidence\tlift\tleverage\tconviction\n";
  for (const ballast::association_rule& rule : support::to_host(found.rules())) {
    out << side(rule.antecedent) << '\t' << side(rule.consequent) << '\t' << rule.support;
    for (const double measure : {rule.confidence, rule.lift, rule.leverage, rule.conviction}) {
      out << '\t' << support::number(measure);
    }
    out << '\n';
  }
}

/// A pipe or a device has no canonical path, and takes no room on a disk.
bool is_on_disk(const std::string& path) {
  return std::filesystem::is_regular_file(path) || !std::filesystem::exists(path);
}

std::filesystem::path resolved(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path);
  return is_on_disk(path) ? std::filesystem::weakly_canonical(whole) : whole;
}

/// The table has a column an item, so its header waits for the longest itemset.
void list_itemsets(const options& given, const io::basket_list& baskets,
                   const transactions_view& transactions, const ballast::fpgrowth_options& mining,
                   std::uint64_t count, std::ostream& out) {
  const std::filesystem::path path = resolved(given.output.value_or(""));
  constexpr std::uint64_t shortest_line = 4;
  if (is_on_disk(path) &&
      count > std::filesystem::space(path.parent_path()).available / shortest_line) {
    throw std::runtime_error("the disk has no room for " + std::to_string(count) + " itemsets");
  }
  const auto for_each_chunk = [&](auto use) {
    const auto consume = [&](const ballast::itemsets_view<item>& chunk) {
      use(support::host_itemsets(chunk));
    };
    ballast::fpgrowth_chunks(transactions, mining, consume).or_throw();
  };
  // A large result is mined twice instead of held. Ties for the last of the top K might differ.
  const bool is_held = given.top || count < 10'000'000;
  std::vector<support::host_itemsets> held;
  std::int64_t longest = 0;
  for_each_chunk([&](support::host_itemsets sets) {
    for (std::size_t i = 0; i < sets.supports.size(); ++i) {
      longest = std::max(longest, sets.offsets[i + 1] - sets.offsets[i]);
    }
    if (is_held) {
      held.push_back(std::move(sets));
    }
  });
  out << "support";
  for (std::int64_t column = 1; column <= longest; ++column) {
    out << "\titem" << column;
  }
  out << '\n';
  const auto write = [&](const support::host_itemsets& sets) {
    write_itemsets(out, baskets, sets);
  };
  if (is_held) {
    std::for_each(held.begin(), held.end(), write);
  } else {
    for_each_chunk(write);
  }
}

/// Compares the device's frequent itemsets with a sequential miner's.
void check(const io::basket_list& baskets, const transactions_view& transactions) {
  ballast::itemsets<item> found;
  ballast::fpgrowth(transactions, ballast::min_count{generated_count}, found).or_throw();
  support::support_map supports;
  support::host_itemsets(found.view()).add_to(supports);
  if (supports != support::mine_sequentially(baskets, generated_count)) {
    throw std::logic_error("the check failed: a sequential miner finds other itemsets");
  }
}

void run(const options& given) {
  ballast::fpgrowth_options mining = given.mining();
  std::optional<io::output_file> output = support::open_output(given.output, given.file);
  std::optional<io::output_file> rules_output =
      support::open_output(given.rules_output, given.file);
  if (given.output && given.rules_output &&
      resolved(*given.output) == resolved(*given.rules_output)) {
    throw std::invalid_argument("--output and --rules-output name the same file");
  }
  const io::basket_list baskets =
      given.file ? io::read_baskets(*given.file) : support::sparse_baskets(2000, 200);
  const support::device_baskets stored(baskets);
  const transactions_view transactions = stored.view();

  std::uint64_t count = 0;
  ballast::rule_set<item> rules;
  support::naming_file(given.file, [&] {
    support::progress_bar bar;
    static_cast<void>(std::signal(SIGINT, interrupt));
    mining.on_progress = [&](const ballast::fpgrowth_progress& now) {
      bar.show(now.done, std::to_string(now.itemsets) + (now.listing ? " listed" : " counted"));
      return interrupted == 0;
    };
    for (std::int64_t i = 0; i < given.repeat; ++i) {
      ballast::fpgrowth_count(transactions, mining, count).or_throw();
      if (given.confidence) {
        ballast::association_rules(transactions, mining, *given.confidence, rules).or_throw();
      }
    }
    if (output) {
      list_itemsets(given, baskets, transactions, mining, count, output->stream());
    }
  });

  if (!given.file) {
    check(baskets, transactions);
  }
  if (rules_output) {
    write_rules(rules_output->stream(), baskets, rules);
    rules_output->commit();
  }
  if (output) {
    output->commit();
  }
  std::cout << "baskets: " << baskets.size() << "\nitemsets: " << count << '\n';
  if (given.confidence) {
    std::cout << "rules: " << rules.rules().size() << '\n';
  }
  if (!given.file) {
    std::cout << "check: passed\n";
  }
}

}  // namespace

int main(int argc, char** argv) { return support::run_example(argc, argv, "fpgrowth", run); }
