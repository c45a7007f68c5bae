#include "models/word_experiments/model.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "learners/list.hpp"
#include "models/word_experiments/fit.hpp"
#include "models/word_experiments/participants.hpp"

namespace lexsweep::word_experiments {
namespace {

const Experiments& load_experiments(const Point& point, const Inputs& inputs) {
  const std::string &training = point.text("training"), &tests = point.text("tests");
  if (training.empty() || tests.empty()) {
    const char* name = training.empty() ? "training" : "tests";
    throw ParameterError(
        name, std::format("word_experiments needs two tables: set '{}' to a file", name));
  }
  return inputs.prepared<Experiments>({training, tests}, [&] {
    return read_experiments({training, inputs.contents(training)}, {tests, inputs.contents(tests)});
  });
}

std::vector<Parameter> get_all_parameters() {
  std::vector<Parameter> parameters =
      word_learning::add_learner_parameters(declarations<Settings>());
  // Noise is the only source of human-like errors in the incremental and batch learners, so a
  // search includes the noise parameters for them by default.
  for (Parameter& parameter : parameters) {
    if (parameter.name == "speech_noise" || parameter.name == "object_noise") {
      parameter.usual = {0, 0.8};
      parameter.usual_scope = {"learner", {"incremental", "batch"}};
    }
  }
  return parameters;
}

// Returns a measure with one `dimension`, whose labels come from the input files.
Measure make_array_measure(const char* dimension, const char* name, const char* help,
                           MeasureType type = {}) {
  return {.name = name, .help = help, .dimensions = {{dimension, {}, true}}, .type = type};
}

class WordExperiments final : public Model {
 public:
  Description describe() const override {
    constexpr MeasureType proportion = MeasureType::bounded(0, 1);
    return {.name = "word_experiments",
            .version = 1,
            .summary = "Word learners against people in cross-situational experiments",
            .parameters = get_all_parameters(),
            .measures = {{"loss", "The mean of condition_sse, weighted by subjects"},
                         {"held_out_loss", "The loss in the fold that is held out"},
                         {"sse", "Sum of squared errors over the items"},
                         {.name = "r",
                          .help = "Correlation of prediction and people's accuracy over the items",
                          .type = MeasureType::bounded(-1, 1)},
                         {"log_likelihood", "Of people's answers, with 1% of guesses mixed in"},
                         make_array_measure("item", "prediction", "Chance of choosing the target",
                                            proportion),
                         make_array_measure("item", "observed", "People's accuracy, from the table",
                                            proportion),
                         make_array_measure("condition", "accuracy", "Mean prediction", proportion),
                         make_array_measure(
                             "condition", "condition_sse",
                             "Sum of the items' squared errors, weighted by their subjects"),
                         make_array_measure("condition", "subjects", "From the table"),
                         make_array_measure("condition", "fold", "From the table; 0 for none")},
            .lexicon_columns = {"condition", "word", "object", "strength"}};
  }

  std::int64_t prepare(const Point& point, const Inputs& inputs) const override {
    const std::vector<Condition>& conditions = load_experiments(point, inputs).conditions;
    const auto get_cell_count = [](const Condition& condition) {
      return condition.training.words.size() * condition.training.objects.size();
    };
    const auto get_word_count = [](const Condition& condition) {
      return condition.training.words.size();
    };
    for (const auto& condition_iterator :
         {std::ranges::max_element(conditions, {}, get_cell_count),
          std::ranges::max_element(conditions, {}, get_word_count)})
      word_learning::check_vocabulary_size(point,
                                           condition_iterator->training.get_vocabulary_size());
    if (const std::int64_t fold = point.integer("held_out");
        fold > 0 && !std::ranges::contains(conditions, fold, &Condition::fold))
      throw ParameterError("held_out",
                           std::format("held_out is {}, but no item of '{}' has that fold", fold,
                                       point.text("tests")));
    return 0;
  }

  std::vector<Value> labels(std::string_view dimension, const Point& point,
                            const Inputs& inputs) const override {
    const Experiments& experiments = load_experiments(point, inputs);
    if (dimension == "item")
      return {experiments.item_labels.begin(), experiments.item_labels.end()};
    std::vector<Value> names;
    names.reserve(experiments.conditions.size());
    for (const Condition& condition : experiments.conditions) names.emplace_back(condition.name);
    return names;
  }

  std::string summarise_inputs(const Point& point, const Inputs& inputs) const override {
    const Experiments& experiments = load_experiments(point, inputs);
    std::size_t trial_count = 0, observed_count = 0;
    for (const Condition& condition : experiments.conditions) {
      trial_count += condition.training.situations.size();
      observed_count += std::ranges::count_if(
          condition.items, [](const Item& item) { return !std::isnan(item.accuracy); });
    }
    return std::format(
        "{}: {} conditions, {} trials, {} items, {} with an accuracy{}", point.text("tests"),
        experiments.conditions.size(), trial_count, experiments.item_labels.size(), observed_count,
        experiments.warnings |
            std::views::transform([](const std::string& warning) { return "\n  " + warning; }) |
            std::views::join | std::ranges::to<std::string>());
  }

  void run(Run& run) const override {
    const Settings settings(run.point());
    const Experiments& experiments = load_experiments(run.point(), run.inputs());
    std::vector<double> predictions(experiments.item_labels.size()),
        observed = predictions, accuracies, condition_errors, subject_counts, folds;
    Fit training_fit, held_out_fit;
    for (const Condition& condition : experiments.conditions) {
      predict_items(run, settings, condition, predictions);
      Fit& fit = settings.held_out > 0 && condition.fold == settings.held_out ? held_out_fit
                                                                              : training_fit;
      condition_errors.push_back(fit.add_condition(condition, predictions));
      subject_counts.push_back(condition.mean_subject_count);
      folds.push_back(static_cast<double>(condition.fold));
      double total = 0;
      for (const Item& item : condition.items) {
        total += predictions[item.row];
        observed[item.row] = item.accuracy;
      }
      accuracies.push_back(total / static_cast<double>(condition.items.size()));
    }
    run.record("loss", training_fit.get_loss());
    run.record("held_out_loss", held_out_fit.get_loss());
    run.record("sse", training_fit.get_sse());
    run.record("r", training_fit.compute_correlation());
    if (run.wants("log_likelihood"))
      run.record("log_likelihood", training_fit.compute_log_likelihood());
    run.record("accuracy", accuracies);
    run.record("prediction", predictions);
    run.record("observed", observed);
    run.record("condition_sse", condition_errors);
    run.record("subjects", subject_counts);
    run.record("fold", folds);
  }
};

}  // namespace

std::shared_ptr<const Model> make_model() { return std::make_shared<WordExperiments>(); }

}  // namespace lexsweep::word_experiments
