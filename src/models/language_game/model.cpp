#include "models/language_game/model.hpp"

#include <algorithm>
#include <deque>
#include <format>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <ranges>

#include "lexsweep/text.hpp"
#include "models/language_game/community.hpp"
#include "models/language_game/edge_list.hpp"
#include "models/language_game/objects.hpp"
#include "models/language_game/percept_cache.hpp"
#include "models/language_game/printing.hpp"

namespace lexsweep::language_game {
namespace {

const EdgeList& get_edge_list(const std::string& file, const Inputs& inputs) {
  return inputs.prepared<EdgeList>({file},
                                   [&] { return read_edge_list(file, inputs.contents(file)); });
}

GameInputs get_game_inputs(const Point& point, const Inputs& inputs) {
  GameInputs game_inputs;
  if (const std::string& file = point.text("objects"); !file.empty())
    game_inputs.objects = &inputs.prepared<ObjectTable>(
        {file}, [&] { return read_objects(file, inputs.contents(file)); });
  if (point.text("network") != "file") return game_inputs;
  if (point.text("edges").empty())
    throw ParameterError("network", "network: file needs an edge list: set 'edges' to a file");
  game_inputs.network = &get_edge_list(point.text("edges"), inputs).network;
  return game_inputs;
}

void check_population(const Point& point, const EdgeList& edge_list) {
  const std::int64_t population = point.integer("population"),
                     node_count = std::ssize(edge_list.network);
  if (population == node_count) return;
  throw ParameterError(
      "edges",
      std::format("the edges in '{}' connect {} agents, but population is {}{}. {}",
                  point.text("edges"), node_count, population,
                  population > node_count
                      ? std::format(", so {} would have no neighbour", population - node_count)
                      : "",
                  edge_list.header_hint.empty() ? std::format("Set population to {}", node_count)
                                                : edge_list.header_hint));
}

bool is_test_requested(const Run& run, std::int64_t generation) {
  return run.wants_step(generation) && (run.wants("accuracy") || run.wants("coherence") ||
                                        run.wants("effective_words") || run.wants("cue_accuracy"));
}

std::int64_t count_tests(const Run& run, const Settings& settings) {
  std::int64_t test_count = 0;
  for (std::int64_t generation = 1; generation <= settings.generations; ++generation) {
    test_count += is_test_requested(run, generation) ? 1 : 0;
  }
  return test_count;
}

// Returns the last generation in the checkpoint of `run`, or 0 if it has none.
std::int64_t find_saved_generation(Run& run) {
  std::int64_t generation = 0;
  run.checkpoint().load(generation);
  return generation;
}

// Partitions `runs` into groups of up to `group_size` that resume at the same generation.
std::vector<std::vector<Run*>> group_runs(std::span<Run* const> runs, std::size_t group_size,
                                          bool can_resume) {
  std::map<std::int64_t, std::vector<Run*>> runs_by_generation;
  for (Run* run : runs)
    runs_by_generation[can_resume ? find_saved_generation(*run) : 0].push_back(run);
  std::vector<std::vector<Run*>> groups;
  for (const std::vector<Run*>& matching_runs : runs_by_generation | std::views::values) {
    for (const auto group : matching_runs | std::views::chunk(group_size))
      groups.emplace_back(std::from_range, group);
  }
  return groups;
}

// Advances a group of runs in lockstep over the same percepts, with one Community per run.
class Simulation {
 public:
  Simulation(std::span<Run* const> runs, PerceptCache& cache, std::deque<Community>& communities)
      : runs_(runs),
        first_run_(*runs.front()),
        settings_(first_run_.point()),
        cache_(cache),
        communities_(communities) {}

  // Runs the remaining generations. The runs must have the same find_saved_generation().
  void run_generations() {
    // Replayed runs are short, and the shared perception is not at their generation.
    const bool can_save = !cache_.retains_chunks();
    if (can_save) load_checkpoints();
    while (++generation_ <= settings_.generations) {
      for (Community& community : communities_) community.start_generation(generation_);
      run_training();
      if (is_test_requested(first_run_, generation_)) run_test();
      if (first_run_.wants_lexicon_at(generation_)) print_table();
      if (can_save && generation_ < settings_.generations && first_run_.checkpoint().is_due())
        save_checkpoints();
    }
  }

 private:
  // A duplicate of these runs may be saving concurrently. If the generations then differ, this
  // throws, and the engine retries each run separately.
  void load_checkpoints() {
    for (std::size_t index = 0; index < runs_.size(); ++index) {
      std::int64_t generation = 0;
      runs_[index]->checkpoint().load(generation, cache_.get_perception(), communities_[index]);
      if (std::exchange(generation_, generation) != generation && index > 0)
        throw std::runtime_error("the checkpoints of a group are from different generations");
    }
  }

  void save_checkpoints() {
    for (std::size_t index = 0; index < runs_.size(); ++index)
      runs_[index]->checkpoint().save_now(generation_, cache_.get_perception(),
                                          communities_[index]);
  }

  template <class ProcessChunk>
  void for_each_chunk(std::int64_t total, std::int64_t percepts_per_item,
                      ProcessChunk process_chunk) {
    const std::int64_t chunk_size =
        std::max<std::int64_t>(1, percepts_per_chunk / percepts_per_item);
    for (std::int64_t offset = 0; offset < total; offset += chunk_size) {
      first_run_.stop_if_cancelled();
      process_chunk(std::min(chunk_size, total - offset));
    }
  }

  void record_shared_value(const char* measure, double value) {
    for (Run* run : runs_) run->record(measure, generation_, value);
  }

  template <class Getter>
  void record_community_values(const char* measure, Getter get_value) {
    for (std::size_t index = 0; index < runs_.size() && first_run_.wants(measure); ++index) {
      runs_[index]->record(measure, generation_, std::invoke(get_value, communities_[index]));
    }
  }

  void run_training() {
    double discriminated_count = 0, prototype_count = 0;
    for_each_chunk(settings_.games, settings_.context_size, [&](std::int64_t count) {
      const GameChunk& games = cache_.get_next_games(generation_, count);
      discriminated_count += static_cast<double>(games.games.size());
      prototype_count =
          std::accumulate(games.ontology_sizes.begin(), games.ontology_sizes.end(), 0.0);
      for (Community& community : communities_) community.play_games(games);
    });
    for (Community& community : communities_) community.finish_training();
    record_shared_value("discrimination",
                        discriminated_count / static_cast<double>(settings_.games));
    record_shared_value("ontology_size",
                        prototype_count / static_cast<double>(settings_.population));
    record_community_values("success", &Community::get_success_rate);
    record_community_values("lexicon_size", &Community::compute_mean_lexicon_size);
  }

  void run_test() {
    double cue_hit_count = 0;
    for_each_chunk(settings_.test_games, settings_.population * settings_.context_size,
                   [&](std::int64_t count) {
                     const TestScenes& test_scenes = cache_.get_next_test_scenes(count);
                     cue_hit_count += static_cast<double>(test_scenes.cue_hit_count);
                     for (Community& community : communities_)
                       community.get_assessment().add_scenes(test_scenes);
                   });
    record_shared_value("cue_accuracy", cue_hit_count / static_cast<double>(settings_.test_games));
    record_community_values("accuracy", [](Community& community) {
      return community.get_assessment().compute_accuracy();
    });
    record_community_values("coherence", [](Community& community) {
      return community.get_assessment().compute_coherence();
    });
    record_community_values("effective_words", [](Community& community) {
      return community.get_assessment().compute_effective_words();
    });
  }

  void print_table() {
    const PopulationSnapshot population = {
        settings_, get_game_inputs(first_run_.point(), first_run_.inputs()).objects,
        Roles(settings_, generation_), cache_.get_perception(), communities_.front()};
    first_run_.wanted_table().empty() ? print_lexicons(first_run_, population)
                                      : print_names(first_run_, population);
  }

  std::span<Run* const> runs_;
  Run& first_run_;
  const Settings settings_;
  PerceptCache& cache_;
  std::deque<Community>& communities_;
  std::int64_t generation_ = 0;
};

// Returns the number of runs to advance in lockstep. A larger group would recompute perception less
// often, but its lexicons would exceed the CPU cache and a worker's memory.
std::size_t compute_group_size(const Settings& settings) {
  constexpr std::int64_t max_links = 500'000;
  const std::int64_t context_size = settings.context_size;
  const std::int64_t link_count =
      std::min(2 * settings.games * context_size,
               settings.population * 2000 * context_size * context_size) +
      50 * settings.population;
  return std::max<std::int64_t>(1, max_links / link_count);
}

std::vector<Parameter> make_game_parameters() {
  std::vector<Parameter> parameters = declarations<Settings>();
  const auto restrict_to_networks = [&](const char* name, std::vector<std::string> networks) {
    std::ranges::find(parameters, name, &Parameter::name)->scope = {"network", std::move(networks)};
  };
  restrict_to_networks("degree", {"small_world", "scale_free"});
  restrict_to_networks("rewiring", {"small_world"});
  restrict_to_networks("edges", {"file"});
  return parameters;
}

// Returns the alternative interpretations of the paper's rules. docs/replication.md derives them.
std::vector<Preset> make_presets() {
  return {{"printed", "The paper's equations as printed"},
          {"simulator",
           "Three rules from the authors' own simulator",
           {{"prototypes", "running_mean"}, {"inhibition", "synonyms"}, {"omega_p", 0.0}}},
          {"calibrated",
           "Picked to match the paper's coherence; its language later collapses",
           {{"production", "word_given_meaning"},
            {"inhibition", "synonyms"},
            {"prototypes", "running_mean"},
            {"correction", "reward"}}},
          {"appearance",
           "The printed equations, in a world without location",
           {{"features", "appearance"}}}};
}

class LanguageGame final : public Model {
 public:
  Description describe() const override {
    constexpr auto series = Measure::Shape::series;
    return {
        .name = "language_game",
        .version = 1,
        .summary =
            "Divina and Vogt's (2005) grounded language game with attention cues and feedback",
        .parameters = make_game_parameters(),
        .measures =
            {make_proportion("accuracy",
                             "Share of ordered pairs of agents in which the hearer picks the topic",
                             series),
             make_proportion("coherence", "Share of all agents who say the commonest word", series),
             {"effective_words", "Exponential of the entropy of all words said in the test",
              series},
             make_proportion("success", "Share of the training games that succeeded", series),
             {"ontology_size", "Mean prototypes per agent", series},
             make_proportion(
                 "cue_accuracy",
                 "Share of test scenes in which the hearer's strongest cue is the topic", series),
             make_proportion("discrimination",
                             "Share of training games in which the speaker found a meaning",
                             series),
             {"lexicon_size", "Mean words per agent", series}},
        .step_name = "generation",
        .lexicon_columns = {"agent", "role", "word", "meaning", "uses", "score", "red", "green",
                            "blue", "shape", "x", "y"},
        .printing = Description::Printing::at_any_step,
        .presets = make_presets(),
        .tables = {{"names", {"agent", "role", "object", "word", "share"}}}};
  }

  std::int64_t prepare(const Point& point, const Inputs& inputs) const override {
    const GameInputs game_inputs = get_game_inputs(point, inputs);
    const std::string& network = point.text("network");
    if (network == "small_world" || network == "scale_free") {
      check_degree(network == "small_world" ? NetworkKind::small_world : NetworkKind::scale_free,
                   point.integer("degree"), point.integer("population"));
    }
    if (game_inputs.network != nullptr)
      check_population(point, get_edge_list(point.text("edges"), inputs));
    return point.integer("generations");
  }

  std::string summarise_inputs(const Point& point, const Inputs& inputs) const override {
    std::vector<std::string> summaries;
    if (const ObjectTable* table = get_game_inputs(point, inputs).objects) {
      summaries.push_back(std::format("{}: {} objects, with the features {}", point.text("objects"),
                                      table->objects.size(), join(table->feature_names, ", ")));
      if (!table->comment_columns.empty())
        summaries.back() +=
            std::format("; columns that are not used: {}", join(table->comment_columns, ", "));
    }
    if (const std::string& file = point.text("edges");
        !file.empty() && point.text("network") != "file") {
      summaries.push_back(std::format("{} is not used\n  It needs network: file, but network is {}",
                                      file, point.text("network")));
    } else if (!file.empty()) {
      const EdgeList& edge_list = get_edge_list(file, inputs);
      summaries.push_back(std::format("{}: {} agents, {} edges", file, edge_list.network.size(),
                                      edge_list.edge_count));
      for (const std::string& diagnostic : edge_list.diagnostics)
        summaries.back() += "\n  " + diagnostic;
    }
    return join(summaries, ". ");
  }

  void run(Run& run) const override {
    Run* const run_pointer = &run;
    run_together({&run_pointer, 1});
  }

  // If the percepts fit in the PerceptCache, the runs replay them sequentially, so that only one
  // run's lexicons occupy the CPU cache. Otherwise perception is recomputed for each group of runs.
  void run_together(std::span<Run* const> runs) const override {
    const Settings settings(runs.front()->point());
    const std::uint64_t seed = runs.front()->seed();
    const GameInputs game_inputs = get_game_inputs(runs.front()->point(), runs.front()->inputs());
    const bool should_replay =
        runs.size() > 1 &&
        PerceptCache::can_retain_chunks(settings, count_tests(*runs.front(), settings));
    const std::size_t group_size = should_replay ? 1 : compute_group_size(settings);
    std::optional<PerceptCache> cache;
    std::deque<Community> communities;
    for (const std::vector<Run*>& group :
         group_runs(runs, group_size, !should_replay && runs.size() > 1)) {
      if (!cache || !should_replay) cache.emplace(settings, seed, game_inputs, should_replay);
      cache->rewind_chunks();
      while (communities.size() > group.size()) communities.pop_back();
      for (std::size_t index = 0; index < group.size(); ++index) {
        const Settings run_settings(group[index]->point());
        if (index < communities.size()) {
          communities[index].reset_state(run_settings);
        } else {
          communities.emplace_back(run_settings, seed);
        }
      }
      Simulation(group, *cache, communities).run_generations();
    }
  }
};

}  // namespace

std::shared_ptr<const Model> make_model() { return std::make_shared<LanguageGame>(); }

}  // namespace lexsweep::language_game
