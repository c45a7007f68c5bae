#pragma once

#include <memory>

#include "lexsweep/model.hpp"

namespace lexsweep::language_game {

// Returns the model of Divina and Vogt's (2005) perceptually grounded language game.
std::shared_ptr<const Model> make_model();

}  // namespace lexsweep::language_game
