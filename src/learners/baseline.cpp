#include <algorithm>
#include <ranges>

#include "corpus/cooccurrence.hpp"
#include "learners/decay.hpp"
#include "learners/learner.hpp"

namespace lexsweep::word_learning {
namespace {

enum class Method { frequency, object_given_word, word_given_object };
const std::vector<std::string> method_names = {"frequency", "object_given_word",
                                               "word_given_object"};

// The three baselines of Sadeghi, Scheutz and Krause, which rank links by C(w,o), C(w,o)/C(w) or
// C(w,o)/C(o).
class Baseline final : public Learner {
 public:
  struct Settings : Parameters {
    using Parameters::Parameters;
    double retention =
        usually({0.8, 1}, real("retention", 1, {1e-5, 1},
                               "Share of each count that is kept from one situation to the next"));
  };
  static std::string get_size_error(VocabularySize vocabulary_size) {
    return Cooccurrence::get_size_error(vocabulary_size);
  }
  static constexpr bool has_threshold = true;

  Baseline(const Settings& settings, const LearnerContext& context)
      : method_(
            static_cast<Method>(std::ranges::find(method_names, context.shared_settings.learner) -
                                method_names.begin())),
        threshold_(context.threshold),
        decay_(settings.retention),
        counts_(context.vocabulary_size) {}

  void learn_situation(const Situation& situation) override;
  bool is_stochastic() const override { return false; }
  std::vector<RankedLink> get_links(LinkSet link_set) override;
  void recall_strengths(Id word, std::span<double> strengths) override {
    for (Id object = 0; object < strengths.size(); ++object)
      strengths[object] = counts_.get_pair_frequency({word, object}) > 0
                              ? compute_score({word, object}) / decay_.get_divisor()
                              : 0;
  }
  std::size_t get_memory_size() const override;

 private:
  double compute_score(Link link) const;

  Method method_;
  double threshold_;
  Decay decay_;
  Cooccurrence counts_;
  // A superset of the lexicon for Method::frequency, initialized by get_links(). Stored counts only
  // increase, so a pair can enter the lexicon only in a situation that contains it.
  std::vector<Link> candidate_pairs_;
  bool has_candidate_pairs_ = false;
};

void Baseline::learn_situation(const Situation& situation) {
  if (method_ != Method::frequency) return counts_.add_situation(situation);
  decay_.apply_step([&](double factor) { counts_.scale_pairs(factor); });
  counts_.add_pairs(situation, decay_.get_divisor());
  // Disable candidate_pairs_ once it is as large as the list of all pairs, which occurs when
  // get_links() is called infrequently.
  has_candidate_pairs_ &= candidate_pairs_.size() < counts_.get_pairs().size();
  if (!has_candidate_pairs_) return;
  const double min_score = 0.999 * threshold_ * compute_score(candidate_pairs_.front());
  for (const Id object : situation.objects) {
    for (const Id word : situation.words) {
      if (compute_score({word, object}) >= min_score) candidate_pairs_.push_back({word, object});
    }
  }
}

double Baseline::compute_score(Link link) const {
  const double pair_frequency = counts_.get_pair_frequency(link);
  if (method_ == Method::object_given_word)
    return pair_frequency / counts_.get_word_frequency(link.word);
  if (method_ == Method::word_given_object)
    return pair_frequency / counts_.get_object_frequency(link.object);
  return pair_frequency;
}

std::vector<RankedLink> Baseline::get_links(LinkSet link_set) {
  const bool should_use_candidates = has_candidate_pairs_ && link_set == LinkSet::lexicon;
  if (should_use_candidates) {
    std::ranges::sort(candidate_pairs_);
    candidate_pairs_.erase(std::ranges::unique(candidate_pairs_).begin(), candidate_pairs_.end());
  }
  const std::vector<Link>& pairs = should_use_candidates ? candidate_pairs_ : counts_.get_pairs();
  double max_score = 0;
  for (const Link link : pairs) max_score = std::max(max_score, compute_score(link));
  std::vector<RankedLink> ranked_links;
  ranked_links.reserve(link_set == LinkSet::all ? pairs.size()
                                                : std::min<std::size_t>(pairs.size(), 32));
  for (const Link link : pairs) {
    const double strength = compute_score(link) / max_score;
    const bool in_lexicon = strength > threshold_;
    if (in_lexicon || link_set == LinkSet::all)
      ranked_links.push_back({link, strength, in_lexicon});
  }
  if (method_ == Method::frequency && link_set == LinkSet::lexicon) {
    candidate_pairs_.assign_range(ranked_links | std::views::transform(&RankedLink::link));
    has_candidate_pairs_ = !candidate_pairs_.empty();
  }
  return ranked_links;
}

std::size_t Baseline::get_memory_size() const {
  const std::size_t pair_count = counts_.get_pairs().size();
  if (method_ == Method::object_given_word)
    return pair_count + counts_.get_vocabulary_size().word_count;
  if (method_ == Method::word_given_object)
    return pair_count + counts_.get_vocabulary_size().object_count;
  return pair_count;
}

}  // namespace

LearnerType make_baseline_type() {
  LearnerType type = make_learner_type<Baseline>(method_names);
  type.parameters.front().scope = {"learner", {"frequency"}};
  return type;
}

}  // namespace lexsweep::word_learning
