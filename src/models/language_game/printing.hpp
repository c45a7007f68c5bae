#pragma once

#include "lexsweep/model.hpp"
#include "models/language_game/community.hpp"

// The tables that `replay` prints. Rows are ordered from the oldest agent to the youngest.
namespace lexsweep::language_game {

// References to the population's state after one generation.
struct PopulationSnapshot {
  const Settings& settings;
  const ObjectTable* objects;  // null selects get_coloured_shapes()
  Roles roles;
  const Perception& perception;
  Community& community;
};

// Prints one row per link, with the features of its meaning's prototype.
void print_lexicons(Run& run, const PopulationSnapshot& population);
// Prints one row per agent and object type, with the agent's modal word for that type.
void print_names(Run& run, const PopulationSnapshot& population);

// Returns a unique string of consonant-vowel syllables for `word`.
std::string spell_word(Word word);

}  // namespace lexsweep::language_game
