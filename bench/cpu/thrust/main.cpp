// Times Thrust on the CPU, and prints `case,impl,n,microseconds`. It takes the options of `bench-cpu`.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <sstream>

#include "harness.h"

namespace {

const std::string implementation = THRUST_DEVICE_SYSTEM == THRUST_DEVICE_SYSTEM_OMP ? "thrust-omp" : "thrust-tbb";
// Up to this many items, the yardstick is serial code.
constexpr size_t max_small = 10'000;

auto& cases() {
  static std::vector<std::tuple<std::string, std::string, void (*)(const Case&)>> all;
  return all;
}

std::vector<std::string> split(const std::string& list) {
  std::istringstream stream(list + ",");
  std::vector<std::string> parts;
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

bool holds_any(const std::string& name, const std::string& list) {
  return std::ranges::any_of(split(list), [&](auto& part) { return name.contains(part); });
}

}  // namespace

Family::Family(const char* family, std::initializer_list<std::pair<const char*, void (*)(const Case&)>> entries) {
  for (auto [name, run] : entries) cases().emplace_back(family, name, run);
}

void Case::time(const Action& call, const Action& reset) const {
  using Clock = std::chrono::steady_clock;
  const auto micros_since = [](auto start) { return std::chrono::duration<double, std::micro>(Clock::now() - start).count(); };
  reset(), call();
  std::vector<double> samples;
  for (auto first = Clock::now(); samples.size() < 3 || (samples.size() < 101 && micros_since(first) < 1e3 * budget_millis);) {
    reset();
    const auto start = Clock::now();
    call();
    samples.push_back(micros_since(start));
  }
  std::ranges::sort(samples);
  std::printf("%s,%s,%zu,%.3f\n", name.c_str(), implementation.c_str(), n, samples[samples.size() / 2]);
  std::fflush(stdout);
}

int main(int count, char** arguments) {
  std::map<std::string, std::string> options{
      {"--families", ""}, {"--cases", ""}, {"--impls", ""}, {"--sizes", "10000000,100000000"}, {"--millis", "200"}};
  for (int index = 1; index < count; index += 2) {
    if (!options.contains(arguments[index]) || index + 1 == count) {
      std::fprintf(stderr, "%s: `%s` is not an option with a value\n", arguments[0], arguments[index]);
      return 1;
    }
    options[arguments[index]] = arguments[index + 1];
  }
  if (!holds_any(implementation, options["--impls"])) return 0;
  const auto families = split(options["--families"]);
  for (auto& size : split(options["--sizes"])) {
    for (auto& [family, name, run] : cases()) {
      const bool is_in_family = families[0].empty() || std::ranges::count(families, family) > 0;
      if (std::stoull(size) > max_small && is_in_family && holds_any(name, options["--cases"])) {
        run({name, std::stoull(size), std::stod(options["--millis"])});
      }
    }
  }
}
