#include <algorithm>

#include "base/digest.hpp"
#include "base/file.hpp"
#include "base/json.hpp"
#include "lexsweep/text.hpp"
#include "study/measures.hpp"
#include "study/study.hpp"

namespace lexsweep {

// The JSON keys are part of the results format. Keys that are read with a default value may be
// absent from older files.

void to_json(Json& json, const Range& range) {
  json = {{"begin", range.begin}, {"end", range.end}};
}
void from_json(const Json& json, Range& range) {
  json.at("begin").get_to(range.begin);
  json.at("end").get_to(range.end);
}

void to_json(Json& json, const Setting& setting) {
  json = {{"name", setting.name}, {"value", setting.value}};
}
void from_json(const Json& json, Setting& setting) {
  json.at("name").get_to(setting.name);
  json.at("value").get_to(setting.value);
}

void to_json(Json& json, const Dimension& dimension) {
  json = {{"name", dimension.name}, {"labels", dimension.labels}};
}
void from_json(const Json& json, Dimension& dimension) {
  json.at("name").get_to(dimension.name);
  json.at("labels").get_to(dimension.labels);
}

void to_json(Json& json, const Column& column) {
  json = {{"name", column.name}, {"values", column.values}};
}
void from_json(const Json& json, Column& column) {
  json.at("name").get_to(column.name);
  json.at("values").get_to(column.values);
}

void to_json(Json& json, const Axis& axis) {
  json = {{"name", axis.name},
          {"kind", axis.kind},
          {"columns", axis.columns},
          {"labels", axis.labels},
          {"searched", axis.searched}};
}
void from_json(const Json& json, Axis& axis) {
  json.at("name").get_to(axis.name);
  json.at("kind").get_to(axis.kind);
  json.at("columns").get_to(axis.columns);
  axis.labels = json.value("labels", axis.labels);
  axis.searched = json.value("searched", axis.searched);
}

void to_json(Json& json, const DerivedVariable& derived) {
  json = {{"name", derived.name}, {"formula", derived.formula}};
}
void from_json(const Json& json, DerivedVariable& derived) {
  json.at("name").get_to(derived.name);
  json.at("formula").get_to(derived.formula);
}

void to_json(Json& json, const Interval& interval) {
  json = {{"from", interval.from}, {"to", interval.to}, {"logarithmic", interval.logarithmic}};
}
void from_json(const Json& json, Interval& interval) {
  json.at("from").get_to(interval.from);
  json.at("to").get_to(interval.to);
  json.at("logarithmic").get_to(interval.logarithmic);
}

void to_json(Json& json, const Parameter::Scope& scope) {
  json = {{"choice", scope.choice}, {"values", scope.values}};
}
void from_json(const Json& json, Parameter::Scope& scope) {
  json.at("choice").get_to(scope.choice);
  json.at("values").get_to(scope.values);
}

void to_json(Json& json, const Series& series) {
  json = {{"name", series.name},
          {"asked_steps", series.requested_steps},
          {"asks_last", series.is_last_requested},
          {"axes", series.axes},
          {"lengths", series.lengths}};
}
void from_json(const Json& json, Series& series) {
  json.at("name").get_to(series.name);
  json.at("asked_steps").get_to(series.requested_steps);
  json.at("asks_last").get_to(series.is_last_requested);
  json.at("axes").get_to(series.axes);
  json.at("lengths").get_to(series.lengths);
}

void to_json(Json& json, const SearchParameter& parameter) {
  json = {{"name", parameter.name},
          {"interval", parameter.interval},
          {"is_whole", parameter.is_integer},
          {"otherwise", parameter.default_value},
          {"scope", parameter.scope},
          {"fixed_in", parameter.fixed_cases},
          {"nominal", parameter.nominal_proportion}};
  if (parameter.limits) json["limits"] = *parameter.limits;
}

void from_json(const Json& json, SearchParameter& parameter) {
  parameter = {
      json.at("name"),  json.at("interval"), json.at("is_whole"), json.at("otherwise").get<Value>(),
      json.at("scope"), json.at("fixed_in"), json.at("nominal")};
  if (json.contains("limits")) parameter.limits = json["limits"].get<Bounds>();
}

void to_json(Json& json, const Precision& precision) {
  json = {{"half_widths", precision.half_widths},
          {"min", precision.min},
          {"max", precision.max},
          {"min_if_unbounded", precision.min_if_unbounded},
          {"min_if_constant", precision.min_if_constant},
          {"skip_missing", precision.skip_missing},
          {"effect_half_widths", precision.effect_half_widths},
          {"until_decided", precision.until_decided},
          {"first_seed", precision.first_seed}};
}

void from_json(const Json& json, Precision& precision) {
  precision = {json.at("half_widths"),
               json.at("min"),
               json.at("max"),
               json.value("min_if_unbounded", Index{0}),
               json.value("min_if_constant", Index{0}),
               json.value("skip_missing", false),
               json.value("effect_half_widths", std::map<std::string, double>()),
               json.value("until_decided", false),
               json.value("first_seed", std::uint64_t{1})};
}

void to_json(Json& json, const Claim& claim) {
  json = {{"name", claim.name},           {"effects", claim.effects},
          {"for_all", claim.for_all},     {"skip_missing", claim.skip_missing},
          {"statement", claim.statement}, {"is_post_hoc", claim.is_post_hoc}};
  if (claim.target) json["target"] = *claim.target;
}

void from_json(const Json& json, Claim& claim) {
  claim = {json.at("name"),         json.at("effects"),   std::nullopt,          json.at("for_all"),
           json.at("skip_missing"), json.at("statement"), json.at("is_post_hoc")};
  if (json.contains("target")) claim.target = json["target"].get<Bounds>();
}

void to_json(Json& json, const ClaimSet& claim_set) {
  json = {{"claims", claim_set.claims},
          {"rows", claim_set.rows},
          {"step_name", claim_set.step_name},
          {"check_count", claim_set.check_count}};
}

void from_json(const Json& json, ClaimSet& claim_set) {
  claim_set = {json.at("claims"), json.at("rows"), json.at("step_name"), json.at("check_count")};
}

void to_json(Json& json, const Search& search) {
  json = {{"goal", search.goal},
          {"measure", search.measure},
          {"target", search.target},
          {"seed", search.seed},
          {"version", search.version},
          {"skip_missing", search.skip_missing},
          {"min_evaluations", search.min_evaluations}};
}

void from_json(const Json& json, Search& search) {
  search = {json.at("goal"),
            json.at("measure"),
            json.at("target"),
            json.at("seed"),
            json.at("version"),
            json.value("skip_missing", false),
            json.value("min_evaluations", Index{0})};
}

void to_json(Json& json, const Measure& measure) {
  json = {{"name", measure.name},
          {"help", measure.help},
          {"shape", measure.shape},
          {"repeatable", measure.repeatable},
          {"dimensions", measure.dimensions},
          {"ends_early", measure.ends_early}};
  if (measure.type != MeasureType()) json["bounds"] = measure.type.bounds;
  if (measure.type.is_boolean) json["is_boolean"] = true;
  if (measure.is_count) json["is_count"] = true;
}

void from_json(const Json& json, Measure& measure) {
  measure = {json.at("name"),
             json.at("help"),
             json.at("shape"),
             json.value("repeatable", true),
             json.value("dimensions", std::vector<Dimension>()),
             json.value("ends_early", false),
             {json.value("bounds", MeasureType().bounds), json.value("is_boolean", false)},
             json.value("is_count", false)};
}

namespace {

Json append_files(const Inputs::Files& files, std::string& bytes) {
  Json manifest = Json::array();
  for (const auto& [name, contents] : files) {
    manifest.push_back({{"name", name}, {"bytes", contents.size()}});
    bytes += contents;
  }
  return manifest;
}

Inputs::Files consume_files(const Json& manifest, std::string_view& bytes) {
  Inputs::Files files;
  for (const Json& file : manifest) {
    const auto size = file.at("bytes").get<std::size_t>();
    if (size > bytes.size()) throw std::runtime_error("its input files are truncated");
    files[file.at("name")] = bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
  return files;
}

// Returns whether `study` uses each optional feature of format 2. A file lists the features that it
// uses, so that an older program rejects only the files that it would misread.
std::map<std::string, bool> get_format_features(const Study& study, bool is_sparse = false) {
  const auto has_dimensions = [](const Measure& measure) { return !measure.dimensions.empty(); };
  return {{"dimensions", std::ranges::any_of(study.arrays, has_dimensions)},
          {"early_ends", std::ranges::any_of(study.arrays, &Measure::ends_early)},
          {"found_measures", study.has_dynamic_schema},
          {"derived", !study.space.derived.empty() || !study.derived_measures.empty()},
          {"precision", study.precision.has_value()},
          {"first_seed", study.precision && study.precision->first_seed != 1},
          {"claims", !study.claim_set.claims.empty()},
          {"search", study.search.has_value()},
          {"score_intervals", study.sampling == Sampling::sequential},
          {"stored_answers", study.search.has_value()},
          {"sparse", is_sparse},
          {"gained_measures", !study.added_measures.empty()}};
}

// In format 1, a command model has no input files, and `inputs` stores its model files.
void migrate_from_format_1(Study& study) {
  study.reader_version = 1;
  if (study.inputs.contains(command_entry)) std::swap(study.inputs, study.model_files);
  for (auto& [name, contents] : study.model_files) contents = to_recorded_form(contents);
}

}  // namespace

std::string serialize_study(const Study& study, bool is_sparse) {
  Json json = {{"model", study.model},
               {"model_version", study.model_version},
               {"seeds", study.space.seeds.get_ranges()},
               {"axes", study.space.axes},
               {"fixed", study.space.fixed},
               {"defaults", study.defaults},
               {"measures", std::vector<Measure>(std::from_range, study.arrays)},
               {"series", study.series},
               {"job", study.job.text},
               {"overrides", study.job.overrides},
               {"reader_version", study.reader_version},
               {"revision", study.revision},
               {"bounds", study.bounds},
               {"is_sequential", study.sampling == Sampling::sequential},
               {"finds_measures", study.has_dynamic_schema},
               {"named_measures", study.named_measures},
               {"required_measures", study.required_measures},
               {"gained_measures", study.added_measures},
               {"parameter_help", study.parameter_help},
               {"features", Json::array()}};
  if (!study.space.derived.empty()) json["derived_parameters"] = study.space.derived;
  if (!study.derived_measures.empty()) json["derived_measures"] = study.derived_measures;
  if (study.precision) json["precision"] = *study.precision;
  if (!study.claim_set.claims.empty()) json["claim_set"] = study.claim_set;
  if (study.search) json.update({{"search", *study.search}, {"searched", study.space.searched}});
  for (const auto& [feature, is_used] : get_format_features(study, is_sparse)) {
    if (is_used) json["features"].push_back(feature);
  }
  std::string files;
  json["inputs"] = append_files(study.inputs, files);
  json["model_files"] = append_files(study.model_files, files);
  json["tables"] = append_files(study.job.tables, files);
  json["snapshot"] = append_files({{"", study.model_snapshot}}, files);
  json["earlier_jobs"] = Json::array();
  for (const JobRecord& job : study.earlier_jobs) {
    json["earlier_jobs"].push_back({{"text", job.text},
                                    {"overrides", job.overrides},
                                    {"is_superseded", job.is_superseded},
                                    {"tables", append_files(job.tables, files)}});
  }
  return dump_json(json) + '\n' + files;
}

Study deserialize_study(std::string_view bytes) try {
  const std::string_view line = bytes.substr(0, bytes.find('\n'));
  const Json json = Json::parse(line);
  for (const Json& feature : json.value("features", Json::array())) {
    if (get_format_features({}).contains(feature)) continue;
    throw std::runtime_error("it uses " + dump_json(feature) + ", which needs a newer lexsweep");
  }
  Study study;
  json.at("model").get_to(study.model);
  json.at("model_version").get_to(study.model_version);
  study.space.seeds = Seeds(json.at("seeds").get<Ranges>());
  json.at("axes").get_to(study.space.axes);
  json.at("fixed").get_to(study.space.fixed);
  for (const Json& measure : json.at("measures")) study.arrays.push_back({measure.get<Measure>()});
  json.at("series").get_to(study.series);
  json.at("job").get_to(study.job.text);
  json.at("overrides").get_to(study.job.overrides);
  study.has_dynamic_schema = json.value("finds_measures", false);
  study.required_measures = json.value("required_measures", StringList());
  study.added_measures = json.value("gained_measures", StringList());
  study.parameter_help = json.value("parameter_help", study.parameter_help);
  study.space.derived = json.value("derived_parameters", study.space.derived);
  study.space.searched = json.value("searched", study.space.searched);
  study.derived_measures = json.value("derived_measures", study.derived_measures);
  if (json.contains("precision")) study.precision = json["precision"].get<Precision>();
  if (json.contains("search")) study.search = json["search"].get<Search>();
  study.claim_set = json.value("claim_set", study.claim_set);
  assign_array_roles(study);
  study.revision = json.value("revision", 1);
  study.bounds = json.value("bounds", study.bounds);
  if (json.value("is_sequential", study.precision.has_value()))
    study.sampling = Sampling::sequential;
  // Older files lack the key "named_measures", so it is inferred from the job's text.
  const bool has_measure_list = fold_case(study.job.text).contains("measures:");
  study.named_measures =
      json.value("named_measures", has_measure_list ? get_names(study.arrays) : StringList());
  bytes.remove_prefix(std::min(bytes.size(), line.size() + 1));
  study.inputs = consume_files(json.at("inputs"), bytes);
  if (!json.contains("model_files")) {
    migrate_from_format_1(study);
    return study;
  }
  study.model_files = consume_files(json.at("model_files"), bytes);
  study.job.tables = consume_files(json.value("tables", Json::array()), bytes);
  study.model_snapshot = consume_files(json.value("snapshot", Json::array()), bytes)[""];
  for (const Json& job : json.value("earlier_jobs", Json::array())) {
    study.earlier_jobs.push_back({job.at("text"), job.at("overrides"),
                                  consume_files(job.at("tables"), bytes), job.at("is_superseded")});
  }
  json.at("defaults").get_to(study.defaults);
  json.at("reader_version").get_to(study.reader_version);
  return study;
} catch (const Json::exception& error) {
  throw std::runtime_error(std::string("its description is corrupt: ") + error.what());
}

std::string to_recorded_form(std::string_view contents) {
  return is_elf_binary(contents) ? compute_digest(contents) : std::string(contents);
}

std::string format_earlier_jobs_json(const Study& study) {
  Json json = Json::array();
  for (const JobRecord& job : study.earlier_jobs)
    json.push_back({{"text", job.text}, {"overrides", job.overrides}});
  return dump_json(json);
}

std::string format_fixed_parameters_json(const Space& space) {
  Json json = Json::object();
  for (const Setting& setting : space.fixed) json[setting.name] = setting.value;
  return dump_json(json);
}

}  // namespace lexsweep
