#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "lexsweep/checkpoint.hpp"
#include "lexsweep/random.hpp"
#include "models/language_game/network.hpp"

namespace lexsweep::language_game {

// The assignment of adult and learner roles in one generation. An agent's index is constant, and a
// new agent inherits the index and network node of the agent that it replaces. Age order is
// therefore index order, starting at `oldest_agent` and wrapping around.
struct Roles {
  Roles(const Settings& settings, std::int64_t generation)
      : agent_count(static_cast<int>(settings.population)),
        learner_count(static_cast<int>(std::ceil(settings.turnover * agent_count - 0.5))),
        adult_count(agent_count - learner_count),
        oldest_agent(static_cast<int>((generation - 1) / settings.turnover_every * learner_count %
                                      agent_count)),
        is_after_turnover(generation > 1 && (generation - 1) % settings.turnover_every == 0) {}

  // Conversions between agent index and age rank. Rank 0 is the oldest, so adults precede learners.
  int get_agent(int rank) const {
    return oldest_agent + rank - (oldest_agent + rank >= agent_count ? agent_count : 0);
  }
  int get_rank(int agent) const {
    return agent - oldest_agent + (agent < oldest_agent ? agent_count : 0);
  }

  // Calls clear() on the elements of `agents` that a turnover replaced before this generation.
  template <class AgentState>
  void reset_replaced_agents(std::span<AgentState> agents) const {
    for (int rank = adult_count; rank < agent_count && is_after_turnover; ++rank)
      agents[get_agent(rank)].clear();
  }

  int agent_count, learner_count, adult_count, oldest_agent;
  bool is_after_turnover;
};

// Draws the speaker and hearer of each game. If no candidate has the drawn role, the other role is
// used.
class Pairing {
 public:
  struct Pair {
    int speaker, hearer;
  };

  Pairing(const Settings& settings, std::uint64_t seed, const Network* input_network)
      : settings_(settings),
        random_(seed, "pairing"),
        roles_(settings, 1),
        network_(draw_network(settings, seed, input_network)) {
    set_roles(roles_);
  }

  // Sets the roles for a new generation, and partitions each neighbour list by role.
  void set_roles(const Roles& roles) {
    roles_ = roles;
    adult_neighbour_counts_.clear();
    for (std::vector<int>& neighbours : network_) {
      const auto learner_neighbours = std::ranges::stable_partition(
          neighbours, [&](int neighbour) { return roles.get_rank(neighbour) < roles.adult_count; });
      adult_neighbour_counts_.push_back(
          static_cast<int>(learner_neighbours.begin() - neighbours.begin()));
    }
  }

  [[gnu::always_inline]] Pair draw_pair() {
    const int rank =
                  draw_index(roles_.adult_count, roles_.learner_count, settings_.p_adult_speaker),
              speaker = roles_.get_agent(rank);
    if (!network_.empty()) {
      const std::vector<int>& neighbours = network_[speaker];
      const int adult_count = adult_neighbour_counts_[speaker];
      return {speaker,
              neighbours[draw_index(adult_count, static_cast<int>(neighbours.size()) - adult_count,
                                    settings_.p_adult_hearer)]};
    }
    // Draw the hearer's rank among all agents except the speaker.
    const int is_adult = rank < roles_.adult_count ? 1 : 0;
    const int other_rank =
        draw_index(roles_.adult_count - is_adult, roles_.learner_count - 1 + is_adult,
                   settings_.p_adult_hearer);
    return {speaker, roles_.get_agent(other_rank + (other_rank >= rank ? 1 : 0))};
  }

  // Saves or loads the state between two generations. The order of neighbours depends on the roles
  // in all earlier generations.
  void archive_state(StateArchive& archive) { archive(random_, network_); }

 private:
  // Draws an index into a list of `adult_count` adults followed by `learner_count` learners.
  // `p_adult` is the probability of an adult if both counts are positive.
  [[gnu::always_inline]] int draw_index(int adult_count, int learner_count, double p_adult) {
    const bool is_adult =
        learner_count == 0 || (adult_count > 0 && (p_adult >= 1 || random_.chance(p_adult)));
    return (is_adult ? 0 : adult_count) + random_.below(is_adult ? adult_count : learner_count);
  }

  const Settings& settings_;
  Random random_;
  Roles roles_;
  Network network_;  // adults precede learners in each neighbour list
  std::vector<int> adult_neighbour_counts_;
};

}  // namespace lexsweep::language_game
