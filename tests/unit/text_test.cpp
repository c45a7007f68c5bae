#include "lexsweep/text.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "lexsweep/parameters.hpp"
#include "lexsweep/random.hpp"

namespace lexsweep {
namespace {

// Exports and stored attributes use these formats, so they must remain stable.
TEST(ToText, UsesAnExponentOnlyForVerySmallAndLargeNumbers) {
  for (const auto& [number, expected] :
       std::vector<std::pair<double, const char*>>{{0.0, "0"},
                                                   {-0.0, "-0"},
                                                   {0.1, "0.1"},
                                                   {100000.0, "100000"},
                                                   {0.0001, "0.0001"},
                                                   {0.00009999, "9.999e-05"},
                                                   {1e15, "1000000000000000"},
                                                   {9999999999999998.0, "9999999999999998"},
                                                   {1e16, "1e+16"},
                                                   {-1.5e300, "-1.5e+300"},
                                                   {5e-324, "5e-324"},
                                                   {1.0 / 3, "0.3333333333333333"},
                                                   {HUGE_VAL, "inf"},
                                                   {-HUGE_VAL, "-inf"},
                                                   {std::nan(""), "nan"}})
    EXPECT_EQ(to_text(number), expected);
  EXPECT_EQ(to_text(true), "true");
  EXPECT_EQ(to_text(std::int64_t{-100000}), "-100000");
}

TEST(ToText, RoundTripsThroughParseNumber) {
  Random random(1, "test");
  for (int sample = 0; sample < 10'000; ++sample) {
    const double number = std::ldexp(random.uniform(), static_cast<int>(random.below(160)) - 80);
    EXPECT_EQ(parse_number(to_text(number)), number);
  }
}

}  // namespace
}  // namespace lexsweep
