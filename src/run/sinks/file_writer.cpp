#include "run/sinks/file_writer.hpp"

#include <algorithm>

#include "base/clock.hpp"
#include "migration/rewriter.hpp"
#include "search/sampler.hpp"

namespace lexsweep {

FileWriter::FileWriter(ResultsFile& file, const WriteLock& lock, Attempt attempt, Schema schema,
                       GetLikelyCells get_likely_cells, Path checkpoint_directory)
    : file_(file),
      lock_(lock),
      attempt_(std::move(attempt)),
      get_likely_cells_(std::move(get_likely_cells)),
      checkpoint_directory_(std::move(checkpoint_directory)),
      file_schema_(schema),
      latest_schema_(std::move(schema)),
      committer_(std::make_unique<Committer>(file_, lock_, attempt_, checkpoint_directory_)) {}

template <class Alternative>
void FileWriter::enqueue_entry(Alternative entry) {
  if (error_) return;
  queue_.emplace_back(std::move(entry));
  drain_queue();
}

void FileWriter::add_results(ResultBatch batch) {
  if (batch.run_count() == 0) return;
  queued_bytes_ += batch.get_byte_count();
  enqueue_entry(std::move(batch));
}

void FileWriter::add_answers(SearchAnswers answers) {
  if (!answers.empty()) enqueue_entry(std::move(answers));
}

void FileWriter::set_costs(CostTable costs) { enqueue_entry(std::move(costs)); }

void FileWriter::set_schema(const Schema& schema) {
  if (std::exchange(latest_schema_, schema) == schema) return;
  ++queued_schema_count_;
  enqueue_entry(schema);
}

bool FileWriter::has_capacity() {
  constexpr Index max_queued_bytes = Index{256} << 20, max_queued_schema_count = 2;
  drain_queue();
  if (error_) std::rethrow_exception(error_);
  if (rewrite_.valid())
    return queued_bytes_ <= max_queued_bytes && queued_schema_count_ <= max_queued_schema_count;
  committer_->rethrow_error();
  return !committer_->is_full();
}

void FileWriter::request_flush() {
  is_flush_requested_ = true;
  if (!rewrite_.valid() && !error_) committer_->request_flush();
}

void FileWriter::flush() {
  while (rewrite_.valid()) {
    rewrite_.wait();
    drain_queue();
  }
}

void FileWriter::finish_attempt(const Attempt& ended_attempt) {
  flush();
  if (error_) std::rethrow_exception(error_);
  committer_->finish_attempt(ended_attempt);
}

bool FileWriter::is_rewrite_due() const { return !rewrite_.valid() && now() >= next_rewrite_time_; }

void FileWriter::drain_queue() try {
  if (rewrite_.valid()) {
    if (rewrite_.wait_for(0s) != std::future_status::ready) return;
    rewrite_.get();
    next_rewrite_time_ = now() + 10 * (now() - rewrite_start_time_);
    if (is_flush_requested_) committer_->request_flush();
  }
  for (; !queue_.empty(); queue_.pop_front()) {
    if (!can_store_entry(queue_.front())) return start_rewrite();
    if (auto* batch = std::get_if<ResultBatch>(&queue_.front())) {
      queued_bytes_ -= batch->get_byte_count();
      committer_->add_results(std::move(*batch));
    } else if (auto* costs = std::get_if<CostTable>(&queue_.front())) {
      committer_->set_costs(std::move(*costs));
    } else {
      committer_->add_answers(std::get<SearchAnswers>(std::move(queue_.front())));
    }
  }
} catch (const std::exception&) {
  error_ = std::current_exception();
  queue_.clear();
}

bool FileWriter::can_store_entry(const Entry& entry) const {
  const auto* batch = std::get_if<ResultBatch>(&entry);
  if (batch == nullptr) return !std::holds_alternative<Schema>(entry);
  return std::ranges::max(batch->cells, {}, &Range::end).end <= file_.get_cells().end &&
         (batch->values.empty() || file_.is_allocated(batch->cells));
}

void FileWriter::start_rewrite() {
  if (auto* schema = std::get_if<Schema>(&queue_.front())) {
    file_schema_ = std::move(*schema);
    queue_.pop_front();
    --queued_schema_count_;
  }
  // Also allocate storage for every queued cell.
  std::vector<Index> likely_cells = get_likely_cells_();
  Index cell_count = 0;
  for (const Entry& entry : queue_) {
    const auto* batch = std::get_if<ResultBatch>(&entry);
    if (batch == nullptr) continue;
    for_each_index(batch->cells, [&](Index cell) {
      likely_cells.push_back(cell);
      cell_count = std::max(cell_count, cell + 1);
    });
  }
  rewrite_start_time_ = now();
  rewrite_ = std::async(std::launch::async, [this, schema = file_schema_, cell_count,
                                             cells = std::move(likely_cells)]() mutable {
    extend_file(*schema, cell_count, std::move(cells));
  });
}

void FileWriter::extend_file(const Study& schema, Index cell_count,
                             std::vector<Index> likely_cells) {
  std::exchange(committer_, nullptr)->finish_attempt(attempt_);
  const auto study = std::make_shared<Study>(schema);
  study->space.seeds = file_.get_study().space.seeds;
  if (cell_count > file_.get_cells().end) {
    const std::unique_ptr<Sampler> sampler = make_sampler(file_.get_study());
    const Index last_seed_index = (cell_count - 1) / study->space.point_count();
    study->space.seeds =
        sampler->get_stored_seeds(sampler->get_requestable_seeds()[last_seed_index]);
  }
  std::erase_if(likely_cells, [end = study->space.run_count()](Index cell) { return cell >= end; });
  file_ = rewrite_file(lock_, plan_extension(std::move(file_), study, std::move(likely_cells)),
                       lock_.get_results_path().string());
  committer_ = std::make_unique<Committer>(file_, lock_, attempt_, checkpoint_directory_);
}

}  // namespace lexsweep
