#include <gmock/gmock.h>

#include <boost/math/distributions/students_t.hpp>

#include "base/file.hpp"
#include "lexsweep/random.hpp"
#include "lexsweep/text.hpp"
#include "stats/intervals.hpp"

namespace lexsweep::testing {
namespace {

// Parses space-separated values such as "0.5*3 1", where "*3" is a repeat count.
std::vector<double> parse_repeated_values(std::string_view text) {
  std::vector<double> values;
  for (const std::string_view word : split_words(text)) {
    const std::string item(word);
    const std::size_t asterisk_index = item.find('*');
    values.insert(
        values.end(),
        asterisk_index == std::string::npos ? 1 : std::stoul(item.substr(asterisk_index + 1)),
        std::stod(item));
  }
  return values;
}

// The expected bounds were computed with SciPy's Wilson and Student intervals and NumPy's
// polynomial roots.
TEST(Intervals, MatchTheTableSharedWithPython) {
  const Table table =
      read_table("intervals.csv", read_file(LEXSWEEP_SOURCE "/tests/data/intervals.csv", 1),
                 {"case", "ci_low"});
  ASSERT_GT(table.rows.size(), 30);
  for (const Table::Row& row : table.rows) {
    const std::vector<std::string>& cells = row.cells;
    const MeasureType type = {{std::stod(cells[2]), std::stod(cells[3])}, cells[1] == "boolean"};
    const Bounds interval =
        compute_interval(compute_moments(parse_repeated_values(cells[5])), type,
                         cells[4] == "fixed" ? Sampling::fixed : Sampling::sequential);
    SCOPED_TRACE(cells[0] + ", " + cells[4]);
    EXPECT_THAT(interval.low, ::testing::NanSensitiveDoubleNear(std::stod(cells[6]), 1e-7));
    EXPECT_THAT(interval.high, ::testing::NanSensitiveDoubleNear(std::stod(cells[7]), 1e-7));
  }
}

TEST(Intervals, StudentQuantileIsAccurateToNineDecimals) {
  for (Index degrees_of_freedom = 1; degrees_of_freedom < 100'000;
       degrees_of_freedom += 1 + degrees_of_freedom / 40) {
    const double expected =
        quantile(boost::math::students_t(static_cast<double>(degrees_of_freedom)), 0.975);
    EXPECT_NEAR(compute_student_quantile(degrees_of_freedom), expected, 1e-9) << degrees_of_freedom;
  }
}

TEST(Intervals, SampleSizeEstimateInvertsTheScoreInterval) {
  Random random(1, "samples");
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> values(20 + random.below(300));
    for (double& value : values) value = std::pow(random.uniform(), trial % 7 + 1);
    const Moments moments = compute_moments(values);
    const MeasureType type = trial % 2 == 0 ? MeasureType() : MeasureType::bounded(0, 1);
    const auto [low, high] = compute_interval(moments, type, Sampling::sequential);
    EXPECT_GE(low, 0);
    EXPECT_LE(high, 1);
    EXPECT_NEAR(
        estimate_sample_size(moments, type, std::max(moments.mean - low, high - moments.mean)),
        static_cast<double>(values.size()), 1e-6);
  }
}

TEST(Moments, MergeEqualsTheMomentsOfTheConcatenation) {
  const std::vector<double> values = {3, NAN, -1, 0.5, 8, 2, 2};
  Moments merged = compute_moments(std::span(values).first(3));
  merged.merge(compute_moments(std::span(values).subspan(3)));
  const Moments expected = compute_moments(values);
  EXPECT_EQ(merged.count, 6);
  EXPECT_DOUBLE_EQ(merged.mean, expected.mean);
  EXPECT_DOUBLE_EQ(merged.get_variance(), expected.get_variance());
  EXPECT_EQ(std::pair(merged.min, merged.max), std::pair(-1.0, 8.0));
}

}  // namespace
}  // namespace lexsweep::testing
