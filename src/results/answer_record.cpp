#include "results/answer_record.hpp"

#include "base/json.hpp"

namespace lexsweep {

std::size_t get_answer_record_size(const Study& study) {
  // Each parameter needs space for its name and value, and for a note that repeats its name.
  std::size_t size = 1024;
  for (const SearchParameter& parameter : study.space.searched)
    size += 2 * parameter.name.size() + 64;
  return size;
}

std::string encode_answer(SearchAnswer answer, std::size_t record_size) {
  Json json = {{"is_finished", answer.is_finished},
               {"evaluation_count", answer.evaluation_count},
               {"values", answer.values},
               {"note", answer.note},
               {"is_converged", answer.is_converged}};
  if (answer.interval) json["interval"] = *answer.interval;
  if (answer.check_row) json["check_row"] = *answer.check_row;
  std::string record = dump_json(json);
  for (; record.size() > record_size && !answer.note.empty(); record = dump_json(json)) {
    answer.note.resize(answer.note.size() * 3 / 4);
    json["note"] = answer.note + "...";
  }
  record.resize(record_size);
  return record;
}

std::optional<SearchAnswer> decode_answer(std::string_view record) try {
  if (record.starts_with('\0')) return std::nullopt;
  const Json json = Json::parse(record.substr(0, record.find('\0')));
  SearchAnswer answer = {.is_finished = json.at("is_finished"),
                         .evaluation_count = json.at("evaluation_count"),
                         .values = json.at("values"),
                         .note = json.at("note"),
                         .is_converged = json.at("is_converged")};
  if (json.contains("interval")) answer.interval = json["interval"].get<Bounds>();
  if (json.contains("check_row")) answer.check_row = json["check_row"].get<Index>();
  return answer;
} catch (const Json::exception&) {
  return std::nullopt;
}

}  // namespace lexsweep
