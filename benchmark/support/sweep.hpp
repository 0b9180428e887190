// Policy sweeps, whose winners benchmark/run prints as C++. List the default first.

#pragma once

/// Two arguments: the end of a benchmark's name, and a value of the policy type.
#define BALLAST_SWEPT(...) \
  "policy:" #__VA_ARGS__, __VA_ARGS__ {}
