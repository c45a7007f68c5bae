// A lexsweep executable with a model whose true means and crossings are known. Each value of
// `study` is an independent replicate, so one sweep over `study` measures an interval's coverage.
#include <array>
#include <cmath>
#include <iterator>
#include <lexsweep/main.hpp>
#include <numbers>
#include <sstream>

namespace {

using namespace lexsweep;

struct Streams {
  Random run_rng;   // independent for each run
  Random seed_rng;  // equal for all runs of one seed and study
};

double draw_exponential(Random& random) { return -std::log(1 - random.uniform()); }

double draw_normal(Random& random) {
  const double radius = std::sqrt(2 * draw_exponential(random));
  return radius * std::cos(2 * std::numbers::pi * random.uniform());
}

struct Distribution {
  std::string name;
  double mean, standard_deviation;
  // A value in the support, which replaces a draw with probability 0.5 if `condition` is odd.
  double baseline;
  std::function<double(Streams&)> draw;
};

Distribution make_two_point(std::string name, double common_value, double rare_value,
                            double probability) {
  return {std::move(name), common_value + probability * (rare_value - common_value),
          std::abs(rare_value - common_value) * std::sqrt(probability * (1 - probability)),
          common_value, [=](Streams& streams) {
            return streams.run_rng.chance(probability) ? rare_value : common_value;
          }};
}

// Adds normal noise with a standard deviation of 0.01.
Distribution add_noise(std::string name, const Distribution& base) {
  return {std::move(name), base.mean, std::hypot(base.standard_deviation, 0.01), base.baseline,
          [draw = base.draw](Streams& streams) {
            const double noise = 0.01 * draw_normal(streams.run_rng);
            return draw(streams) + noise;
          }};
}

Distribution make_lognormal(std::string name, double sigma) {
  const double mean = std::exp(sigma * sigma / 2);
  return {std::move(name), mean, mean * std::sqrt(std::exp(sigma * sigma) - 1), 1,
          [=](Streams& streams) { return std::exp(sigma * draw_normal(streams.run_rng)); }};
}

const std::vector<Distribution>& get_distributions() {
  static const std::vector<Distribution> distributions = {
      {"normal", 0, 1, 0.5, [](Streams& streams) { return draw_normal(streams.run_rng); }},
      {"narrow_normal", 0.5, 0.02, 0.51,
       [](Streams& streams) { return 0.5 + 0.02 * draw_normal(streams.run_rng); }},
      {"exponential", 1, 1, 0.5,
       [](Streams& streams) { return draw_exponential(streams.run_rng); }},
      make_lognormal("lognormal_1", 1),
      make_lognormal("lognormal_1.5", 1.5),
      make_two_point("rare_40", 0.95, 0.65, 1.0 / 40),
      make_two_point("rare_100", 0.9, 0.1, 1.0 / 100),
      make_two_point("rare_300", 0.9, 0.1, 1.0 / 300),
      add_noise("noisy_rare_100", make_two_point("", 0.9, 0.1, 1.0 / 100)),
      add_noise("noisy_rare_300", make_two_point("", 0.9, 0.1, 1.0 / 300)),
      make_two_point("two_mode", 0.95, 0.7, 0.5),
      make_two_point("boolean_5", 0, 1, 0.05),
      make_two_point("boolean_50", 0, 1, 0.5),
      {"correlated", 0, std::sqrt(10), 0.5,
       [](Streams& streams) {
         return 3 * draw_normal(streams.seed_rng) + draw_normal(streams.run_rng);
       }},
      make_two_point("zero_or_100", 0, 100, 0.03),
      {"cubed_uniform", 0.25, std::sqrt(1.0 / 7 - 1.0 / 16), 0.1,
       [](Streams& streams) { return std::pow(streams.run_rng.uniform(), 3); }},
      {"geometric", 0.25, std::sqrt(0.2) / 0.8, 0,
       [](Streams& streams) {
         return std::floor(draw_exponential(streams.run_rng) / std::log(5));
       }},
      {"pareto_3", 1.5, std::sqrt(0.75), 1,
       [](Streams& streams) { return std::exp(draw_exponential(streams.run_rng) / 3); }},
      {"laplace", 0, std::numbers::sqrt2, 0.5, [](Streams& streams) {
         const double magnitude = draw_exponential(streams.run_rng);
         return streams.run_rng.chance(0.5) ? magnitude : -magnitude;
       }}};
  return distributions;
}

enum class Curve { none, line, cube, exponential, logistic, kink, scaled };

struct Settings : Parameters {
  using Parameters::Parameters;
  Text distribution = text("distribution", "normal", "Of the value, or of a curve's noise");
  Text sample = file("sample", "Numbers to resample, in place of the distribution");
  std::int64_t study = integer("study", 0, {0, 1e9}, "Selects independent random streams");
  std::int64_t condition = integer("condition", 0, {0, 100}, "Odd ones have another mean");
  double missing_rate = real("missing_rate", 0, {0, 1}, "Chance of no value in an odd condition");
  Curve curve =
      choice<Curve>("curve", {"none", "line", "cube", "exponential", "logistic", "kink", "scaled"},
                    "How the mean depends on x");
  double x = real("x", 0, {0, 1}, "The parameter to solve for");
  double slope = real("slope", 1, {0, 1e9}, "Of the logistic curve");
};

Distribution read_empirical_distribution(const std::string& contents) {
  std::istringstream stream(contents);
  const std::vector<double> values{std::istream_iterator<double>(stream), {}};
  const double sum = std::ranges::fold_left(values, 0.0, std::plus());
  return {"sample", sum / static_cast<double>(values.size()), 0, 0,
          [values](Streams& streams) { return values[streams.run_rng.below(values.size())]; }};
}

const Distribution& find_distribution(const Settings& settings, const Inputs& inputs) {
  if (const std::string name(settings.sample); !name.empty())
    return inputs.prepared<Distribution>(
        {name}, [&] { return read_empirical_distribution(inputs.contents(name)); });
  const auto match =
      std::ranges::find(get_distributions(), settings.distribution, &Distribution::name);
  if (match == get_distributions().end()) throw ParameterError("distribution", "is unknown");
  return *match;
}

// Each curve's mean is 0.5 at x = `crossing`. `noise` has mean 0 and variance 1.
double evaluate_curve(const Settings& settings, double crossing, double noise, Random& random) {
  const double offset = settings.x - crossing;
  switch (settings.curve) {
    case Curve::cube: return 0.5 * std::pow(settings.x / crossing, 3) * (1 + noise);
    case Curve::exponential: return 0.5 * std::exp(-6 * offset) + 0.2 * noise;
    case Curve::kink: return 0.5 + offset * (offset > 0 ? 5 : 0.3) + 0.1 * noise;
    case Curve::scaled: return 0.5 * std::exp(5 * offset) * (1 + noise);
    case Curve::logistic: return random.chance(1 / (1 + std::exp(settings.slope * offset))) ? 1 : 0;
    default: return 0.5 + offset + 0.2 * noise;
  }
}

class CalibrationModel : public Model {
 public:
  Description describe() const override {
    return {"calibration",
            1,
            "For measuring coverage",
            declarations<Settings>(),
            {{"value", "A random draw"},
             {"truth", "Its mean; with a curve, the x at which its mean is 0.5"}}};
  }

  void run(Run& run) const override {
    const Settings settings(run.point());
    const Distribution& distribution = find_distribution(settings, run.inputs());
    const std::uint64_t run_key = Random(settings.study * 1000 + settings.condition, "key",
                                         std::bit_cast<std::uint64_t>(settings.x))
                                      .bits();
    Streams streams = {Random(run.seed(), "run", run_key),
                       Random(run.seed(), "seed", settings.study)};
    double value = distribution.draw(streams), truth = distribution.mean;
    const bool is_odd = settings.condition % 2 == 1;
    if (settings.curve != Curve::none) {
      truth = 0.2 + 0.6 * Random(settings.study, "crossing").uniform();
      value = evaluate_curve(settings, truth,
                             (value - distribution.mean) / distribution.standard_deviation,
                             streams.run_rng);
    } else if (is_odd) {
      if (streams.seed_rng.chance(0.5)) value = distribution.baseline;
      truth = (truth + distribution.baseline) / 2;
    }
    if (!is_odd || !streams.run_rng.chance(settings.missing_rate)) run.record("value", value);
    run.record("truth", truth);
  }
};

}  // namespace

int main(int argc, char** argv) {
  return lexsweep::main(argc, argv, {std::make_shared<CalibrationModel>()});
}
