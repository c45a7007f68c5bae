#include <chrono>
#include <cstdlib>
#include <lexsweep/main.hpp>
#include <numeric>
#include <stdexcept>
#include <thread>

namespace {

using namespace lexsweep;

enum class Fault { none, exception, abort, exit };

struct ProbeSettings : Parameters {
  using Parameters::Parameters;
  double x = real("x", 0, {-1e6, 1e6}, "Added to the value");
  double y = real("y", 0, {0, 1e6}, "Added a thousand times", Work::shared);
  std::int64_t steps = integer("steps", 3, {1, 1e9}, "Length of the series");
  double seconds = real("seconds", 0, {0, 1e4}, "How long it sleeps");
  bool ignores_cancellation = flag("deaf", false, "Whether it ignores cancelling");
  Fault fault = choice<Fault>("fault", {"none", "exception", "abort", "exit"}, "How it fails");
  double fails_from = real("fails_from", 0, {-1e6, 1e6}, "The least x at which it fails");
  Text label = text("label", "", "Unused");
};

// Records 1,000,000 * seed + 1,000 * y + x, so that a value identifies its run.
class ProbeModel : public Model {
 public:
  Description describe() const override {
    return {"probe",
            1,
            "For tests",
            declarations<ProbeSettings>(),
            {{"value", "Identifies the run"},
             {"noise", "A random number"},
             {"curve", "The value plus an eighth of the step", Measure::Shape::series}},
            "step"};
  }

  std::int64_t prepare(const Point& point, const Inputs& /*inputs*/) const override {
    return point.integer("steps");
  }

  void run(Run& run) const override {
    const ProbeSettings settings(run.point());
    const double value = 1e6 * static_cast<double>(run.seed()) + 1e3 * settings.y + settings.x;
    run.record("value", value);
    // Setting LEXSWEEP_TEST_DISABLE_FAULT disables the fault, to simulate a transient external
    // failure.
    if (settings.fault != Fault::none && settings.x >= settings.fails_from &&
        std::getenv("LEXSWEEP_TEST_DISABLE_FAULT") == nullptr) {
      if (settings.fault == Fault::abort) std::abort();
      if (settings.fault == Fault::exit) std::exit(0);
      throw std::runtime_error("x is too large");
    }
    for (double remaining_seconds = settings.seconds; remaining_seconds > 0;) {
      std::this_thread::sleep_for(std::chrono::duration<double>(std::min(remaining_seconds, 0.05)));
      remaining_seconds -= 0.05;
      if (!settings.ignores_cancellation) run.stop_if_cancelled();
    }
    // Setting LEXSWEEP_TEST_EDITED simulates a model edit that affects only runs with x > 1.
    const bool is_edited = settings.x > 1 && std::getenv("LEXSWEEP_TEST_EDITED") != nullptr;
    run.record("noise", Random(run.seed(), is_edited ? "other noise" : "noise").uniform());
    for (std::int64_t step = 1; step <= settings.steps; ++step) {
      run.record("curve", step, value + static_cast<double>(step) / 8);
    }
  }
};

struct QuadraticSettings : Parameters {
  using Parameters::Parameters;
  double x = usually({0, 1}, real("x", 0.5, {-100, 100}, "Best at 0.3", Work::shared));
  double y = usually({0.001, 10, true}, real("y", 0.1, {0, 100}, "Best at 0.1"));
  std::int64_t n = integer("n", 7, {1, 100}, "Best at 7");
  double noise = real("noise", 0, {0, 100}, "The width of the noise");
  double fails_from = real("fails_from", 100, {-100, 100}, "The least x at which it fails");
  double seconds = real("seconds", 0, {0, 10}, "How long it sleeps");
};

// A quadratic loss for testing searches, with its minimum at x = 0.3, y = 0.1 and n = 7.
class QuadraticModel : public Model {
 public:
  Description describe() const override {
    return {"bowl",
            1,
            "For tests",
            declarations<QuadraticSettings>(),
            {{"loss", "The squared distance from the best setting, with noise"},
             {"level", "x, with noise"},
             {"curve", "The level times the step", Measure::Shape::series}},
            "step"};
  }
  std::int64_t prepare(const Point& point, const Inputs& /*inputs*/) const override {
    return point.integer("n");
  }
  void run(Run& run) const override {
    const QuadraticSettings settings(run.point());
    if (settings.x >= settings.fails_from && std::getenv("LEXSWEEP_TEST_DISABLE_FAULT") == nullptr)
      throw std::runtime_error("x is too large");
    std::this_thread::sleep_for(std::chrono::duration<double>(settings.seconds));
    const double noise =
        settings.noise *
        (Random(run.seed(), "noise", std::bit_cast<std::uint64_t>(settings.x)).uniform() - 0.5);
    const auto n = static_cast<double>(settings.n);
    run.record("loss", (settings.x - 0.3) * (settings.x - 0.3) +
                           (settings.y - 0.1) * (settings.y - 0.1) + (n - 7) * (n - 7) / 100 +
                           noise);
    run.record("level", settings.x + noise);
    for (std::int64_t step = 1; step <= settings.n; ++step)
      run.record("curve", step, (settings.x + noise) * static_cast<double>(step));
  }
};

struct WalkSettings : Parameters {
  using Parameters::Parameters;
  std::int64_t steps = integer("steps", 10, {1, 1e6}, "Length of the series");
  double seconds = real("seconds", 0, {0, 10}, "How long each step sleeps");
  std::int64_t megabytes = integer("megabytes", 0, {0, 1e4}, "How much memory it fills");
};

// A random walk that saves checkpoints.
class WalkModel : public Model {
 public:
  Description describe() const override {
    return {"walk",
            1,
            "For tests",
            declarations<WalkSettings>(),
            {{"position", "The sum of the steps so far", Measure::Shape::series}},
            "step"};
  }
  std::int64_t prepare(const Point& point, const Inputs& /*inputs*/) const override {
    return point.integer("steps");
  }
  void run(Run& run) const override {
    const WalkSettings settings(run.point());
    Random random(run.seed(), "steps");
    std::int64_t step = 0;
    double position = 0;
    std::string padding(settings.megabytes * 1'000'000, 'x');
    run.checkpoint().load(step, position, random, padding);
    while (++step <= settings.steps) {
      std::this_thread::sleep_for(std::chrono::duration<double>(settings.seconds));
      run.record("position", step, position += random.uniform() - 0.5);
      run.checkpoint().save(step, position, random, padding);
    }
  }
};

// Performs no computation, so that benchmarks measure only lexsweep's overhead.
class EmptyModel : public Model {
 public:
  Description describe() const override {
    return {"empty", 1, "For benchmarks", {}, {{"value", "The seed"}}};
  }
  void run(Run& run) const override { run.record("value", static_cast<double>(run.seed())); }
};

// Records an array with dimensions word and time, and a series of min(4, seed) steps.
class ShapesModel : public Model {
 public:
  Description describe() const override {
    const Dimension word = {"word", {"cat", "dog"}}, time = {"time", {0.5, 1.0, 2.5}};
    const auto series = Measure::Shape::series;
    return {"shapes",
            1,
            "For tests",
            {},
            {{.name = "table", .help = "Counts from the seed", .dimensions = {word, time}},
             {.name = "known",
              .help = "The step, and ten times that",
              .shape = series,
              .dimensions = {word},
              .ends_early = true}},
            "step"};
  }
  std::int64_t prepare(const Point& /*point*/, const Inputs& /*inputs*/) const override {
    return 4;
  }
  void run(Run& run) const override {
    std::vector<double> table(6);
    std::ranges::iota(table, run.seed());
    run.record("table", table);
    for (int step = 1; step <= std::min<int>(4, run.seed()); ++step)
      run.record("known", step, std::vector{1.0 * step, 10.0 * step});
  }
};

}  // namespace

int main(int argc, char** argv) {
  return lexsweep::main(argc, argv,
                        {std::make_shared<ProbeModel>(), std::make_shared<EmptyModel>(),
                         std::make_shared<ShapesModel>(), std::make_shared<QuadraticModel>(),
                         std::make_shared<WalkModel>()});
}
