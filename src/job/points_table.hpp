#pragma once

#include <string>
#include <vector>

#include "base/names.hpp"
#include "lexsweep/parameters.hpp"
#include "lexsweep/text.hpp"

namespace lexsweep {

// Parses `contents` as the table of a `points` axis, removes its row labels, and normalizes its
// numbers for parse_value. `columns` names the columns of a file without a header, and is otherwise
// empty. `file` is the name in error messages. Throws InputError.
Table read_points_table(const std::string& file, std::string_view contents,
                        const StringList& columns, const std::vector<Parameter>& parameters);

}  // namespace lexsweep
