#pragma once

#include "study/formula/formula.hpp"
#include "study/space.hpp"

namespace lexsweep {

// Builds a Point, in the order of the model's parameters, from one row index per axis.
class PointReader {
 public:
  // `space` and `parameters` must outlive the reader.
  PointReader(const Space& space, const std::vector<Parameter>& parameters);

  // Returns the point at `rows`, which is valid until the next call. `read_flags`, if not null, has
  // one element per parameter, which is set when that parameter is read. If `trial` is null, search
  // parameters have their nominal values. Throws ParameterError if a formula's result is invalid
  // for its parameter.
  Point read_point(std::span<const Index> rows, char* read_flags = nullptr,
                   const Trial* trial = nullptr);
  // Returns the point from the most recent read_point call.
  Point get_point() const { return {parameters_, values_}; }
  // Returns the indices, ascending, of the axes that set the parameters flagged in `read_flags`.
  std::vector<std::size_t> get_accessed_axes(std::span<const char> read_flags) const;

 private:
  struct SweptParameter {
    std::size_t parameter, axis;
    const Value* values;
  };
  struct ParameterFormula {
    std::size_t parameter;
    Formula formula;
    std::vector<std::size_t> inputs;
  };
  std::size_t get_parameter_index(std::string_view name) const;
  void set_search_parameters(std::span<const Index> rows, const Trial* trial);
  void set_derived_parameters(char* read_flags);

  const Space& space_;
  std::span<const Parameter> parameters_;
  std::vector<const Value*> values_;
  std::vector<SweptParameter> swept_parameters_;
  std::vector<std::size_t> search_indices_;
  std::vector<ParameterFormula> formulas_;
  std::vector<Value> computed_values_;  // by parameter index
};

}  // namespace lexsweep
