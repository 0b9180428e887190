#include <ballast/io/read_graph.hpp>

// NOLINTNEXTLINE(bugprone-exception-escape): an exception fails the test, as it should
int main() { return ballast::io::parse_graph("7 9\n", "text").rows == 2 ? 0 : 1; }
