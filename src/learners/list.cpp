#include "learners/list.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "lexsweep/error.hpp"
#include "lexsweep/text.hpp"

// The factory function of each LearnerType. The first is the default; append new entries.
#define LEXSWEEP_LEARNERS(ADD)      \
  ADD(make_incremental_type)        \
  ADD(make_batch_type)              \
  ADD(make_baseline_type)           \
  ADD(make_pursuit_type)            \
  ADD(make_uncfam_type)             \
  ADD(make_fazly_type)              \
  ADD(make_yurovsky_frank_type)     \
  ADD(make_bayesian_decay_type)     \
  ADD(make_rescorla_wagner_type)    \
  ADD(make_tilles_type)             \
  ADD(make_propose_but_verify_type) \
  ADD(make_guess_and_test_type)     \
  ADD(make_eliminative_type)

namespace lexsweep::word_learning {

#define LEXSWEEP_DECLARE(function) LearnerType function();
LEXSWEEP_LEARNERS(LEXSWEEP_DECLARE)

namespace {

const std::vector<LearnerType>& get_learner_types() {
#define LEXSWEEP_CALL(function) function(),
  static const std::vector<LearnerType> registered_types = {LEXSWEEP_LEARNERS(LEXSWEEP_CALL)};
  return registered_types;
}

std::vector<std::string> filter_learner_names(auto predicate) {
  std::vector<std::string> names;
  for (const LearnerType& type : get_learner_types()) {
    if (predicate(type)) names.insert(names.end(), type.names.begin(), type.names.end());
  }
  return names;
}

}  // namespace

std::vector<Parameter> add_learner_parameters(std::vector<Parameter> parameters) {
  const auto bayesian_names = filter_learner_names(std::mem_fn(&LearnerType::is_bayesian));
  for (Parameter& parameter : parameters) {
    const std::string& name = parameter.name;
    if (name == "learner") {
      parameter.type = Parameter::Type::choice;
      parameter.choices = filter_learner_names([](const LearnerType& /*type*/) { return true; });
    } else if (name == "alpha" || name == "gamma" || name == "kappa" || name == "vocabulary_size") {
      parameter.scope = {"learner", bayesian_names};
    } else if (name == "threshold") {
      parameter.scope = {"learner", filter_learner_names(std::mem_fn(&LearnerType::has_threshold))};
    }
  }
  for (const LearnerType& type : get_learner_types()) {
    for (const Parameter& learner_parameter : type.parameters) {
      if (parameters.emplace_back(learner_parameter).scope.choice.empty())
        parameters.back().scope = {"learner", type.names};
    }
  }
  return parameters;
}

LearnerFactory::LearnerFactory(const Point& point, std::string_view name)
    : point_(point), first_parameter_index_(point.size()) {
  for (const LearnerType& type : get_learner_types() | std::views::reverse) {
    first_parameter_index_ -= type.parameters.size();
    type_ = &type;
    if (std::ranges::contains(type.names, name)) return;
  }
  throw std::logic_error(std::format("no learner is named '{}'", name));
}

void check_vocabulary_size(const Point& point, VocabularySize vocabulary_size) {
  const auto configured_size = static_cast<std::size_t>(point.integer("vocabulary_size"));
  if (configured_size != 0 && configured_size < vocabulary_size.word_count) {
    throw ParameterError("vocabulary_size",
                         std::format("vocabulary_size is {}, but the corpus has {} word types",
                                     configured_size, vocabulary_size.word_count));
  }
  const std::string& name = point.text("learner");
  const std::string error_message =
      LearnerFactory(point, name).get_type().get_size_error(vocabulary_size);
  if (error_message.empty()) return;
  const auto supported_names = filter_learner_names(
      [&](const LearnerType& type) { return type.get_size_error(vocabulary_size).empty(); });
  throw ParameterError(
      "learner", std::format("{} {}. Use {}", name, error_message, join(supported_names, " or ")));
}

}  // namespace lexsweep::word_learning
