#pragma once

#include <span>

// The results of the C library's log and exp differ between CPUs with and without fused
// multiply-add. These functions use only IEEE arithmetic in a fixed order, and are accurate to 4
// ULP.
namespace lexsweep::portable {

double log(double x);
double exp(double x);
// Replace each element of `values` with its log or exp. The results are bit-identical to the scalar
// functions', and vectorisation makes them several times as fast.
void apply_log(std::span<double> values);
void apply_exp(std::span<double> values);
// Returns x^y, by repeated multiplication if `y` is an integer with |y| <= 1e9. Otherwise computes
// exp(y log x), whose error grows with |y log x|.
double pow(double x, double y);

}  // namespace lexsweep::portable
