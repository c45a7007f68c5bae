#pragma once

#include <string>
#include <string_view>
#include <vector>

// Tokenization of the text of one utterance or scene.
namespace lexsweep::word_learning {

// Limits in tokens. The incremental learner's time per situation is O(W * O * (W + O)), for W words
// and O objects.
constexpr std::size_t max_utterance_size = 500;
constexpr std::size_t max_scene_size = 200;

using Tokens = std::vector<std::string>;

// Split `text` into tokens, lowercased unless `keep_case` is true. `text` may be a Python or R list
// literal. Both throw InputError, without a file name, for an ambiguous item or too many tokens.
Tokens parse_utterance(std::string_view text, bool keep_case);
Tokens parse_scene(std::string_view text, bool keep_case);

// Returns the number of NA, N/A and NaN tokens in `text`. R and MATLAB pad short rows with them,
// so parse_utterance() and parse_scene() skip them.
std::size_t count_padding(std::string_view text);
std::string format_padding_warning(std::size_t padding_count);

// Converts an integer in numpy.savetxt's notation, such as 3.000000000000000000e+00, to 3. Returns
// any other `cell` unchanged.
std::string normalize_exponent(const std::string& cell);

// Returns `line` trimmed and without its comment. A comment starts at a # that begins a token and
// is not followed by a digit, so goat#1 and #1 are tokens.
std::string_view strip_comment(std::string_view line);

}  // namespace lexsweep::word_learning
