// Registers the built-in models. No other source file lists them.
#include "cli/command.hpp"
#include "lexsweep/main.hpp"
#include "models/language_game/model.hpp"
#include "models/word_experiments/model.hpp"
#include "models/word_learning/model.hpp"

namespace lexsweep {

int main(int argc, char** argv, const Models& models) {
  ModelRegistry registry(
      {language_game::make_model(), word_learning::make_model(), word_experiments::make_model()},
      models);
  return run_program(argc, argv, registry);
}

}  // namespace lexsweep
