// Seeded mutations of each reader's samples, under AddressSanitizer and UBSan.
// BALLAST_FUZZ_TRIALS sets the number for each reader.

#include "test/io/readers.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

namespace ballast::test {
namespace {

std::string mutated(std::string text, std::mt19937& random) {
  constexpr std::string_view alphabet = "0199 \t\n\r,;|\"#%.-+eap()\x1B\xFF";
  constexpr std::string_view words[] = {"4294967296", "9223372036854775808", "1e400", "nan", "-1",
                                        "sep=",       "\xEF\xBB\xBF"};
  for (auto edits = 1 + random() % 4; edits > 0 && !text.empty(); --edits) {
    const std::size_t position = random() % text.size();
    const std::size_t removed = random() % 3;
    switch (random() % 8) {
      case 0: text.replace(position, removed, words[random() % std::size(words)]); break;
      case 1: text.insert(position, text.substr(random() % text.size(), 12)); break;
      case 2: text.resize(position); break;
      default: text.replace(position, removed, random() % 3, alphabet[random() % alphabet.size()]);
    }
  }
  return text;
}

TEST_CASE("a mutated file gives a sound result or a short printable message") {
  const char* const asked = std::getenv("BALLAST_FUZZ_TRIALS");
  const int trials = asked != nullptr ? std::stoi(asked) : 10'000;
  for (const reader& one : all_readers()) {
    CAPTURE(one.name);
    for (const std::string& sample : one.samples) {
      REQUIRE(one.reads_soundly(sample));
    }
    std::mt19937 random(1);
    for (int trial = 0; trial < trials; ++trial) {
      const std::string text = mutated(one.samples[trial % one.samples.size()], random);
      // With no terminator or spare capacity, so that a read past the end is caught.
      const std::vector<char> bytes(text.begin(), text.end());
      CAPTURE(text);
      try {
        const bool is_sound = one.reads_soundly({bytes.data(), bytes.size()});
        REQUIRE(is_sound);
      } catch (const io::parse_error& error) {
        const std::string message = error.what();
        REQUIRE(message.size() < 300);
        REQUIRE(all(message, [](char c) { return c >= ' ' && c <= '~'; }));
      }
    }
  }
}

}  // namespace
}  // namespace ballast::test
