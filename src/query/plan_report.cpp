#include "query/plan_report.hpp"

#include <cmath>
#include <format>

#include "claims/claim_cases.hpp"
#include "engine/estimate.hpp"
#include "lexsweep/text.hpp"
#include "query/pilot.hpp"
#include "search/sampler.hpp"
#include "study/measures.hpp"

namespace lexsweep {

namespace {

void report_claims(const MigrationPlan& plan, const OnPlanLine& on_line) {
  EffectScope scope(*plan.study);
  scope.is_schema_open = plan.study->has_dynamic_schema;
  for (const Claim& claim : plan.study->claim_set.claims) {
    const ClaimCases cases(scope, claim);
    const Index count = cases.groups.size();
    on_line("claim", std::format("{}: {} {}{} from {} of the points{}", claim.name, count,
                                 claim.target ? "verdict" : "estimate", count == 1 ? "" : "s",
                                 cases.get_used_points(scope).size(),
                                 claim.is_post_hoc ? ", stated after some of its runs" : ""));
  }
}

// Returns options for `submit`. A rank gets at least 10 minutes of work, or four of the longest
// runs, so that little of its allocation is idle. The time and memory have a margin of a half.
std::string suggest_resources(const CostEstimate& estimate) {
  constexpr double max_task_count = 256, margin = 1.5, rank_megabytes = 200;
  const double task_count = std::clamp(
      std::floor(estimate.total_duration / std::max<Seconds>(10min, 4 * estimate.longest_duration)),
      1.0, std::clamp(estimate.run_count, 1.0, max_task_count));
  const Seconds duration = estimate.total_duration / task_count + estimate.longest_duration;
  const auto minutes = static_cast<Index>(std::ceil((margin * duration + 2min) / 1min));
  const std::string time = minutes < 60 ? std::format("{}m", minutes)
                                        : std::format("{}h{:02}m", minutes / 60, minutes % 60);
  return std::format(
      "--ntasks {} --time {} --sbatch mem-per-cpu={}M{}", task_count, time,
      100 * static_cast<Index>(
                std::ceil((margin * estimate.peak_bytes / 1e6 + rank_megabytes) / 100)),
      estimate.is_lower_bound
          ? ", or far more time and memory. To measure them, run one seed and plan again"
          : "");
}

}  // namespace

PlanTotals report_plan(const Job& job, const MigrationPlan& plan, const Path& path,
                       Index thread_count, const OnPlanLine& on_line) {
  const Space& space = job.study.space;
  on_line("model", std::format("{} (version {})", job.study.model, job.study.model_version));
  const std::unique_ptr<Sampler> sampler = make_sampler(job.study);
  on_line("seeds", sampler->describe_seeds());
  for (const SearchParameter& parameter : space.searched) {
    on_line(parameter.name,
            std::format("searched from {} to {}{}{}", to_text(parameter.interval.from),
                        to_text(parameter.interval.to),
                        parameter.interval.logarithmic ? ", on a log scale" : "",
                        parameter.limits && *parameter.limits != Bounds{parameter.interval.from,
                                                                        parameter.interval.to}
                            ? ", and wider if the optimum is at an edge"
                            : ""));
  }
  for (const Axis& axis : space.axes) std::apply(on_line, sampler->describe_axis(axis));
  const StringList measures =
      get_names(get_top_level_measures(job.study.has_dynamic_schema ? *plan.study : job.study));
  on_line("measures", measures.empty()
                          ? "whatever the runs give, so the file will be larger than shown"
                          : join(measures, ", "));
  report_claims(plan, on_line);
  if (!plan.study->added_measures.empty())
    on_line("note", "finished runs are repeated to fill in " +
                        format_quoted_list(plan.study->added_measures));
  if (!job.earlier_jobs.empty())
    on_line("note", "These figures leave out the job's 'earlier_jobs'.");
  for (const LogMessage& message : collect_diagnostics(job.study, *job.model))
    on_line("note", message.text);

  const Index point_count = space.point_count();
  std::vector<std::uint32_t> done_counts(plan.sources.empty() ? 0 : point_count);
  Index reused_run_count = 0;
  Study requested_study = job.study;
  requested_study.added_measures = plan.study->added_measures;
  for_each_reused_run(plan, requested_study, [&](Index cell) {
    ++done_counts[cell % point_count];
    ++reused_run_count;
  });
  const std::vector<Index> expected_counts =
      sampler->is_adaptive() ? estimate_run_counts(job, plan, thread_count) : std::vector<Index>();
  const auto get_pending_count = [&](Index point) {
    const Index target_count =
        expected_counts.empty() ? space.seeds.size() : expected_counts[point];
    return target_count -
           std::min<Index>(target_count, done_counts.empty() ? 0 : done_counts[point]);
  };
  Index total_run_count = expected_counts.empty() ? space.run_count() : reused_run_count;
  for (Index point = 0; point < expected_counts.size(); ++point)
    total_run_count += get_pending_count(point);
  const char* qualifier = expected_counts.empty() || total_run_count == reused_run_count ? ""
                          : sampler->is_estimate_upper_bound()                           ? "up to "
                                                                                         : "about ";
  on_line("runs", std::format("{}{}", qualifier, total_run_count));
  on_line("to reuse", std::to_string(reused_run_count));
  on_line("to compute", std::format("{}{}", qualifier, total_run_count - reused_run_count));
  if (sampler->needs_pilot() && total_run_count > reused_run_count)
    on_line("note", "the count is estimated from a few runs of each point");
  // During a rewrite, the old file and the temporary file both exist.
  const double old_bytes = plan.continues_file ? static_cast<double>(file_size(path)) : 0;
  // An adaptive study's file is rewritten during the sweep with spare capacity.
  const double growth_bytes = expected_counts.empty()
                                  ? 0
                                  : 3.0 * static_cast<double>((total_run_count - reused_run_count) *
                                                              job.study.get_bytes_per_run());
  const double peak_disk_bytes =
      old_bytes + growth_bytes + (plan.needs_rewrite ? plan.get_storage_plan().file_bytes : 0);
  on_line("peak disk use",
          std::format("{} ({})", format_byte_size(peak_disk_bytes), path.string()));
  const CostEstimate estimate =
      estimate_cost(std::make_shared<const Study>(job.study), job.model,
                    read_costs(plan.sources, space), get_pending_count, thread_count);
  on_line("estimate", estimate.text);
  if (estimate.run_count > 0) on_line("suggested", suggest_resources(estimate));
  return {total_run_count, reused_run_count, peak_disk_bytes};
}

}  // namespace lexsweep
