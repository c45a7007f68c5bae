#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "base/clock.hpp"
#include "base/user_files.hpp"
#include "support/simulate.hpp"

namespace lexsweep::testing {

// Records 1000 * seed + x + offset, so that a value identifies its run. Throws if x is negative.
class SumModel final : public Model {
 public:
  explicit SumModel(double offset = 0) : offset_(offset) {}

  Description describe() const override {
    return {"sum", 1, "", declarations<Settings>(), {{"value", ""}}};
  }
  void run(Run& run) const override {
    const Settings settings(run.point());
    if (settings.x < 0) throw std::runtime_error("x is negative");
    for (const TimePoint deadline = now() + Seconds(settings.seconds); now() < deadline;
         std::this_thread::sleep_for(Seconds(0.001))) {
      run.stop_if_cancelled();
    }
    run.record("value", 1000 * static_cast<double>(run.seed()) + settings.x + offset_);
  }

 private:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double x = real("x", 0, {-1, 999}, "");
    double seconds = real("seconds", 0, {0, 1e5}, "");
  };

  double offset_;
};

// A fixture with a SumModel and a temporary directory, which is removed after each test.
class TemporaryDirectoryTest : public ::testing::Test {
 protected:
  ~TemporaryDirectoryTest() override { remove_all(directory); }

  Study make_sum_study(const std::string& job) const {
    return parse_job_text(model, "model: sum\n" + job).study;
  }

  const Path directory = create_temporary_directory(), path = directory / "results.h5";
  std::shared_ptr<const Model> model = std::make_shared<SumModel>();
};

}  // namespace lexsweep::testing
