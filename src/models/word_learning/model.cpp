#include "models/word_learning/model.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "learners/list.hpp"
#include "lexsweep/text.hpp"
#include "models/word_learning/experiment.hpp"

namespace lexsweep::word_learning {
namespace {

constexpr std::int64_t max_situation_count = 10'000'000;
constexpr std::int64_t max_token_count = 200'000'000;

// The parameters that select the input files and control their parsing.
struct InputSources {
  std::string_view corpus, gold;
  ReadOptions read_options;
};

// Reads only the input parameters from `point`, by name, so that a sweep is validated only along
// the axes that set them.
InputSources get_input_sources(const Point& point) {
  static const std::vector<Parameter> parameters = declarations<Settings>();
  const auto& choices = std::ranges::find(parameters, "corpus_format", &Parameter::name)->choices;
  const auto format = std::ranges::find(choices, point.text("corpus_format")) - choices.begin();
  return {point.text("corpus"),
          point.text("gold"),
          {static_cast<CorpusFormat>(format), point.text("utterance_column"),
           point.text("scene_column"), std::get<bool>(point.find("case_sensitive"))}};
}

// Returns the cached corpus and gold lexicon for `sources`. The outer cache entry provides both in
// one lookup. The inner entries let points with the same corpus parse it once.
CorpusAndGold load_corpus_and_gold(const Inputs& inputs, const InputSources& sources) {
  const ReadOptions& read_options = sources.read_options;
  const std::array<char, 2> options = {static_cast<char>(read_options.format),
                                       static_cast<char>(read_options.keep_case)};
  const std::string_view flags(options.data(), options.size());
  const auto key = {sources.corpus, sources.gold, read_options.utterance_column,
                    read_options.scene_column, flags};
  return inputs.prepared<CorpusAndGold>(key, [&] {
    const auto& corpus = inputs.prepared<Corpus>(
        {sources.corpus, read_options.utterance_column, read_options.scene_column, flags},
        [&] { return read_corpus(sources.corpus, inputs.contents(sources.corpus), read_options); });
    if (sources.gold.empty()) return CorpusAndGold{&corpus, nullptr};
    const auto& gold = inputs.prepared<Gold>(key, [&] {
      return read_gold(sources.gold, inputs.contents(sources.gold), corpus, read_options);
    });
    return CorpusAndGold{&corpus, &gold};
  });
}

const Corpus& load_and_check_corpus(const InputSources& sources, const Inputs& inputs) {
  if (sources.corpus.empty()) {
    throw ParameterError("corpus", "word_learning needs a corpus: set 'corpus' to a file");
  }
  if (fold_case(sources.read_options.utterance_column) ==
      fold_case(sources.read_options.scene_column)) {
    throw ParameterError("scene_column", "utterance_column and scene_column must differ");
  }
  return *load_corpus_and_gold(inputs, sources).corpus;
}

// Returns the number of situations in `repetitions` passes. Throws ParameterError if the run
// exceeds `max_situation_count` or `max_token_count`.
std::int64_t check_run_length(const Point& point, const Situations& pass) {
  const auto check_total = [&](std::size_t count_per_pass, std::int64_t max_count,
                               std::string_view unit_name) {
    const std::int64_t total =
        point.integer("repetitions") * static_cast<std::int64_t>(count_per_pass);
    if (total <= max_count) return total;
    throw ParameterError("repetitions",
                         std::format("repetitions results in a run of {} {}; the maximum is {}",
                                     total, unit_name, max_count));
  };
  const std::int64_t situation_count = check_total(pass.size(), max_situation_count, "situations");
  check_total(pass.get_words().size() + pass.get_objects().size(), max_token_count,
              "words and objects");
  return situation_count;
}

class WordLearning final : public Model {
 public:
  Description describe() const override {
    return {
        .name = "word_learning",
        .version = 1,
        .summary = "Cross-situational word learning (Sadeghi, Scheutz and Krause 2017)",
        .parameters = get_all_parameters(),
        .measures = {make_proportion("precision", "Share of the lexicon's links that are gold"),
                     make_proportion("recall", "Share of the gold links that are in the lexicon"),
                     make_proportion("f_score", "Harmonic mean of precision and recall"),
                     {"lexicon_size", "Links in the lexicon"},
                     make_proportion("best_f_score",
                                     "F at the best cut through the ranked links; peeks at gold"),
                     {"log_posterior", "Of the final lexicon, on the corpus as it was perceived"},
                     {"memory_size", "Numbers that the learner holds at its peak"},
                     make_proportion("f_score_curve", "F after each situation",
                                     Measure::Shape::series)},
        .step_name = "situation",
        .lexicon_columns = {"word", "object", "strength", "in_gold"},
        .printing = Description::Printing::at_any_step};
  }

  std::int64_t prepare(const Point& point, const Inputs& inputs) const override {
    const InputSources sources = get_input_sources(point);
    const Corpus& corpus = load_and_check_corpus(sources, inputs);
    check_vocabulary_size(point, corpus.get_vocabulary_size());
    return check_run_length(point, corpus.situations);
  }

  std::string summarise_inputs(const Point& point, const Inputs& inputs) const override {
    const InputSources sources = get_input_sources(point);
    const auto [corpus, gold] = load_corpus_and_gold(inputs, sources);
    std::string summary =
        std::format("{}: {} situations, {} word types, {} objects{}", sources.corpus,
                    corpus->situations.size(), corpus->words.size(), corpus->objects.size(),
                    gold == nullptr ? ""
                                    : std::format("; it has {} of the {} gold links in {}",
                                                  gold->learnable_links.size(), gold->link_count,
                                                  sources.gold));
    if (!corpus->unused_columns.empty())
      summary += "; columns that are not used: " + corpus->unused_columns;
    if (corpus->padding_count > 0)
      summary += "\n  " + format_padding_warning(corpus->padding_count);
    if (gold != nullptr && !gold->warning.empty()) summary += "\n  " + gold->warning;
    return summary;
  }

  void run(Run& run) const override {
    const Settings settings(run.point());
    const ReadOptions read_options = {settings.corpus_format, settings.utterance_column,
                                      settings.scene_column, settings.case_sensitive};
    run_experiment(
        run, settings,
        load_corpus_and_gold(run.inputs(), {settings.corpus, settings.gold, read_options}));
  }
};

}  // namespace

std::vector<Parameter> get_all_parameters() {
  std::vector<Parameter> parameters = add_learner_parameters(declarations<Settings>());
  for (Parameter& parameter : parameters) {
    if (parameter.name == "threshold") parameter.usual = {0, 1};
    if (std::ranges::contains(
            std::array<std::string_view, 4>{"alpha", "gamma", "kappa", "vocabulary_size"},
            parameter.name))
      parameter.scope.affects_elsewhere = "log_posterior";
  }
  return parameters;
}

std::shared_ptr<const Model> make_model() { return std::make_shared<WordLearning>(); }

}  // namespace lexsweep::word_learning
