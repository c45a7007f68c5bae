#include "lexsweep/math.hpp"

#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

// Function multiversioning: the compiler emits an AVX2 clone, and the dynamic loader selects a
// version for the CPU.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define LEXSWEEP_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define LEXSWEEP_VECTORISED
#endif

namespace lexsweep::portable {
namespace {

// ln 2 = ln2_high + ln2_low. `ln2_high` has trailing zero bits, so its product with an exponent is
// exact.
constexpr double ln2_high = 0x1.62e42feep-1;
constexpr double ln2_low = 0x1.a39ef35793c76p-33;
constexpr double infinity = std::numeric_limits<double>::infinity();

// Evaluates the polynomial with `coefficients` (lowest degree first) at `x`. Two interleaved Horner
// chains halve the latency.
template <std::size_t Size>
inline double evaluate_polynomial(const std::array<double, Size>& coefficients, double x) {
  static_assert(Size % 2 == 0);
  const double square = x * x;
  double even = coefficients[Size - 2], odd = coefficients[Size - 1];
  for (std::size_t power = Size - 2; power > 0; power -= 2) {
    even = even * square + coefficients[power - 2];
    odd = odd * square + coefficients[power - 1];
  }
  return even + odd * x;
}

// atanh(s) = s + s^3 (1/3 + s^2/5 + ...)
constexpr auto atanh_series = [] {
  std::array<double, 10> terms{};
  for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 1 / static_cast<double>(2 * k + 3);
  return terms;
}();

// exp(r) = 1 + r (1 + r/2! + ...)
constexpr auto exp_series = [] {
  std::array<double, 14> terms{1};
  for (std::size_t k = 1; k < terms.size(); ++k) {
    terms[k] = terms[k - 1] / static_cast<double>(k + 1);
  }
  return terms;
}();

constexpr double min_normal = std::numeric_limits<double>::min();
// Adding this constant to a small integer stores that integer in the low mantissa bits.
constexpr double rounding_constant = 0x1.8p52;

// Returns log(x / 2^scale) for a positive normal `x`. This function and compute_normal_exp have no
// branches or integer conversions, so that loops over them are vectorised.
inline double compute_normal_log(double x, double scale) {
  // x = mantissa * 2^exponent, with the mantissa between sqrt(1/2) and sqrt(2).
  constexpr auto one_bits = std::bit_cast<std::uint64_t>(1.0);
  const auto bits = std::bit_cast<std::uint64_t>(x);
  const std::uint64_t biased_exponent =
      (bits + one_bits - std::bit_cast<std::uint64_t>(std::numbers::sqrt2 / 2)) >> 52;
  const auto mantissa = std::bit_cast<double>(bits + one_bits - (biased_exponent << 52));
  const double exponent =
      std::bit_cast<double>(biased_exponent + std::bit_cast<std::uint64_t>(rounding_constant)) -
      (rounding_constant + 1023 + scale);
  const double s = (mantissa - 1) / (mantissa + 1);
  const double residual = 2 * s * s * s * evaluate_polynomial(atanh_series, s * s);
  return exponent * ln2_high + (2 * s + (residual + exponent * ln2_low));
}

// Returns e^x / 2^scale. The result must be a normal floating-point number.
inline double compute_normal_exp(double x, double scale) {
  const double unrounded_exponent = x * std::numbers::log2e + 0.5,
               rounded_exponent = unrounded_exponent + rounding_constant - rounding_constant;
  const double exponent = rounded_exponent - (rounded_exponent > unrounded_exponent ? 1.0 : 0.0);
  const double residual = (x - exponent * ln2_high) - exponent * ln2_low;
  const auto power = std::bit_cast<double>(
      std::bit_cast<std::uint64_t>(exponent + (rounding_constant + 1023 - scale)) << 52);
  return (1 + residual * evaluate_polynomial(exp_series, residual)) * power;
}

inline bool are_all_in_range(std::span<const double> values, double low, double high) {
  std::int64_t in_range_count = 0;
  for (const double value : values)
    in_range_count += static_cast<std::int64_t>(value >= low && value <= high);
  return in_range_count == std::ssize(values);
}

}  // namespace

double log(double x) {
  if (!(x > 0)) return x == 0 ? -infinity : std::numeric_limits<double>::quiet_NaN();
  if (x == infinity) return x;
  return x < min_normal ? compute_normal_log(x * 0x1p54, 54) : compute_normal_log(x, 0);
}

double exp(double x) {
  if (std::abs(x) <= 700) return compute_normal_exp(x, 0);
  if (std::isnan(x)) return x;
  return x > 710    ? infinity
         : x < -746 ? 0
         : x > 0    ? compute_normal_exp(x, 100) * 0x1p100
                    : compute_normal_exp(x, -100) * 0x1p-100;
}

LEXSWEEP_VECTORISED void apply_log(std::span<double> values) {
  if (are_all_in_range(values, min_normal, std::numeric_limits<double>::max())) {
    for (double& value : values) value = compute_normal_log(value, 0);
  } else {
    for (double& value : values) value = log(value);
  }
}

LEXSWEEP_VECTORISED void apply_exp(std::span<double> values) {
  if (are_all_in_range(values, -700, 700)) {
    for (double& value : values) value = compute_normal_exp(value, 0);
  } else {
    for (double& value : values) value = exp(value);
  }
}

double pow(double x, double y) {
  if (y != std::floor(y) || std::abs(y) > 1e9) return x == 1 ? 1 : exp(y * log(x));
  double product = 1;
  for (auto power = static_cast<std::int64_t>(std::abs(y)); power > 0; power /= 2, x *= x) {
    if (power % 2 == 1) product *= x;
  }
  return y < 0 ? 1 / product : product;
}

}  // namespace lexsweep::portable
