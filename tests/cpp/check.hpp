// A minimal test harness. A failed check ends its TEST, and main() runs the rest.
#pragma once

#include <exception>
#include <string_view>

namespace check {

bool add_test(const char* name, void (*body)());
void that(bool holds, const char* text, const char* file, int line);
void near(double found, double expected, double tolerance, const char* text, const char* file, int line);

template <class Call>
bool throws(Call&& call, std::string_view part_of_message) {
  try {
    call();
  } catch (const std::exception& error) {
    return std::string_view(error.what()).find(part_of_message) != std::string_view::npos;
  }
  return false;
}

}  // namespace check

#define TEST(name)                                                                       \
  static void test_##name();                                                             \
  [[maybe_unused]] static const bool added_##name = check::add_test(#name, test_##name); \
  static void test_##name()

#define CHECK(...) check::that(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define CHECK_NEAR(found, expected, tolerance) \
  check::near(found, expected, tolerance, #found, __FILE__, __LINE__)
#define CHECK_THROWS(expression, part_of_message)                                     \
  check::that(check::throws([&] { static_cast<void>(expression); }, part_of_message), \
              #expression " throws " #part_of_message, __FILE__, __LINE__)
