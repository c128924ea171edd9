#include <cmath>
#include <iostream>
#include <sstream>
#include <vector>

#include "check.hpp"

namespace {

struct Test {
  const char* name;
  void (*body)();
};

std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

/// Not a std::exception, so that the code under test cannot swallow it.
struct Failure {
  std::string message;
};

}  // namespace

bool check::add_test(const char* name, void (*body)()) {
  tests().push_back({name, body});
  return true;
}

void check::that(bool holds, const char* text, const char* file, int line) {
  if (!holds) throw Failure{std::string(file) + ":" + std::to_string(line) + ": " + text};
}

void check::near(double found, double expected, double tolerance, const char* text, const char* file,
                 int line) {
  if (std::abs(found - expected) <= tolerance) return;
  std::ostringstream message;
  message.precision(17);
  message << text << " is " << found << ", not within " << tolerance << " of " << expected;
  that(false, message.str().c_str(), file, line);
}

int main() {
  int passed = 0;
  for (const auto& [name, body] : tests()) {
    try {
      body();
      ++passed;
    } catch (const Failure& failure) {
      std::cerr << name << " failed at " << failure.message << '\n';
    } catch (const std::exception& error) {
      std::cerr << name << " threw: " << error.what() << '\n';
    }
  }
  std::cout << passed << " of " << tests().size() << " passed\n";
  return passed > 0 && passed == std::ssize(tests()) ? 0 : 1;
}
