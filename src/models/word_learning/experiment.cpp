#include "models/word_learning/experiment.hpp"

#include <cmath>
#include <memory>
#include <vector>

#include "learners/bayes/posterior.hpp"
#include "learners/list.hpp"
#include "learners/scores.hpp"
#include "models/word_learning/presentation.hpp"

namespace lexsweep::word_learning {
namespace {

class Experiment {
 public:
  Experiment(Run& run, const Settings& settings, CorpusAndGold inputs)
      : run_(run),
        settings_(settings),
        corpus_(*inputs.corpus),
        gold_(inputs.gold),
        last_step_(settings.repetitions * static_cast<std::int64_t>(corpus_.situations.size())),
        learner_(LearnerFactory(run.point(), settings.learner)(
            {settings, corpus_.get_vocabulary_size(), run.seed(), settings.threshold})) {}

  void train_learner() {
    const std::vector<std::int64_t> checkpoints = select_curve_steps();
    auto checkpoint = checkpoints.begin();
    std::int64_t step = 0;
    const bool should_print = run_.wants_lexicon();
    for_each_situation([&](const Situation& situation) {
      learner_->learn_situation(situation);
      ++step;
      if (should_print && step < last_step_ && run_.wants_lexicon_at(step)) print_current_lexicon();
      if (checkpoint == checkpoints.end() || *checkpoint != step) return;
      const double f_score =
          score_lexicon(learner_->get_links(LinkSet::lexicon), *gold_).get_f_score();
      run_.record("f_score_curve", *checkpoint++, f_score);
    });
    learner_->finish_training([&] { run_.stop_if_cancelled(); });
  }

  void record_results() {
    const std::vector<RankedLink> lexicon = learner_->get_links(LinkSet::lexicon);
    run_.record("lexicon_size", static_cast<double>(lexicon.size()));
    run_.record("memory_size", static_cast<double>(learner_->get_memory_size()));
    if (gold_ != nullptr) record_scores(score_lexicon(lexicon, *gold_));
    if (run_.wants("log_posterior")) run_.record("log_posterior", compute_log_posterior(lexicon));
    if (run_.wants_lexicon_at(last_step_)) print_lexicon(lexicon);
  }

 private:
  // Calls `visit` for each situation of each repetition. The sequence is regenerated from the seed
  // on each call, to avoid storing it.
  template <class Visit>
  void for_each_situation(Visit visit) const {
    Presentation presentation(corpus_, settings_, run_.seed());
    for (std::int64_t repetition = 0; repetition < settings_.repetitions; ++repetition) {
      const Situations& pass = presentation.generate_next_pass();
      for (std::size_t index = 0; index < pass.size(); ++index) {
        if (index % 8 == 0) run_.stop_if_cancelled();
        visit(pass[index]);
      }
    }
  }

  // Returns the steps before last_step_ at which to record f_score_curve. Scoring can scan the
  // learner's entire state, so `curve_points` limits the number of steps, to keep the run time
  // linear in the number of situations.
  std::vector<std::int64_t> select_curve_steps() const {
    std::vector<std::int64_t> requested_steps;
    if (gold_ == nullptr || !learner_->is_online() || !run_.wants("f_score_curve")) {
      return requested_steps;
    }
    for (std::int64_t step = 1; step < last_step_; ++step) {
      if (run_.wants_step(step)) requested_steps.push_back(step);
    }
    const std::size_t stride = requested_steps.size() / settings_.curve_points + 1;
    std::vector<std::int64_t> steps;
    for (std::size_t ordinal = stride; ordinal <= requested_steps.size(); ordinal += stride)
      steps.push_back(requested_steps[ordinal - 1]);
    return steps;
  }

  void record_scores(Score final_score) {
    run_.record("precision", final_score.get_precision());
    run_.record("recall", final_score.get_recall());
    run_.record("f_score", final_score.get_f_score());
    run_.record("f_score_curve", last_step_, final_score.get_f_score());
    if (run_.wants("best_f_score")) {
      run_.record("best_f_score", compute_best_f_score(learner_->get_links(LinkSet::all), *gold_));
    }
  }

  double compute_log_posterior(const std::vector<RankedLink>& links) const {
    Lexicon lexicon(corpus_.get_vocabulary_size());
    for (const RankedLink& ranked_link : links) lexicon.add_link(ranked_link.link);
    Posterior posterior(make_posterior_constants(settings_, corpus_.get_vocabulary_size()));
    double total = posterior.compute_log_prior(lexicon.size());
    for_each_situation([&](const Situation& situation) {
      if (!std::isnan(total)) total += posterior.compute_exact_log_likelihood(situation, lexicon);
    });
    return total;
  }

  void print_current_lexicon() {
    if (!learner_->is_online()) {
      throw InputError(std::string(settings_.learner) +
                       " has a lexicon only after the last situation");
    }
    print_lexicon(learner_->get_links(LinkSet::lexicon));
  }

  void print_lexicon(std::vector<RankedLink> lexicon) {
    sort_by_rank(lexicon);
    for (const RankedLink& ranked_link : lexicon) {
      const Value in_gold =
          gold_ != nullptr ? Value(gold_->contains(ranked_link.link)) : std::string();
      run_.print({corpus_.words.get_name(ranked_link.link.word),
                  corpus_.objects.get_name(ranked_link.link.object), ranked_link.strength,
                  in_gold});
    }
  }

  Run& run_;
  const Settings& settings_;
  const Corpus& corpus_;
  const Gold* gold_;
  std::int64_t last_step_;
  std::unique_ptr<Learner> learner_;
};

}  // namespace

void run_experiment(Run& run, const Settings& settings, CorpusAndGold inputs) {
  Experiment experiment(run, settings, inputs);
  experiment.train_learner();
  experiment.record_results();
}

}  // namespace lexsweep::word_learning
