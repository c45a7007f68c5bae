#pragma once

#include "learners/learner.hpp"

namespace lexsweep::word_learning {

// Appends each learner's parameters to a model's `parameters`, which must include those of
// SharedSettings. Also sets the choices of `learner` and the scopes of learner-specific parameters.
std::vector<Parameter> add_learner_parameters(std::vector<Parameter> parameters);

// Constructs learners of the type `name`, with their settings from `point`. `point` must outlive
// the factory.
class LearnerFactory {
 public:
  LearnerFactory(const Point& point, std::string_view name);

  const LearnerType& get_type() const { return *type_; }
  std::unique_ptr<Learner> operator()(const LearnerContext& context) const {
    return type_->make_learner(point_, first_parameter_index_, context);
  }

 private:
  const Point& point_;
  const LearnerType* type_ = nullptr;
  std::size_t first_parameter_index_;
};

// Throws ParameterError if the learner selected by `point` does not support `vocabulary_size`, or
// if the parameter of that name is nonzero and less than `vocabulary_size.word_count`.
void check_vocabulary_size(const Point& point, VocabularySize vocabulary_size);

}  // namespace lexsweep::word_learning
