#pragma once

#include <string_view>

#include "study/search_answer.hpp"
#include "study/study.hpp"

// The array `lexsweep_answers` has one fixed-size record for each search, so that an answer can be
// overwritten in place. A record is a JSON object, padded with zero bytes.
namespace lexsweep {

// Returns the size in bytes of each answer record of `study`.
std::size_t get_answer_record_size(const Study& study);

// Returns exactly `record_size` bytes. Truncates `answer.note` if the JSON is longer than that.
std::string encode_answer(SearchAnswer answer, std::size_t record_size);
// Returns nullopt if `record` is empty or is a torn write. The next `run` rewrites such a record.
std::optional<SearchAnswer> decode_answer(std::string_view record);

}  // namespace lexsweep
