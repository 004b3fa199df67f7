// Times Thrust and CUB on the benchmark's cases, and prints `case,impl,n,microseconds` for each.
// A time is the median wall clock of one warm call, waited for.
// With `--digests` it prints a digest of each output in place of the time, for `differ` to compare.
#include "harness.cuh"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace {

constexpr char usage[] = "usage: peers [--families NAME,...] [--cases SUBSTRING,...] [--sizes N,...] [--digests]";

struct Options {
  std::vector<std::string> families, cases{""};
  std::vector<size_t> sizes{1 << 12, 1 << 16, 1 << 20, 1 << 24, 1 << 28};
  bool is_digested = false;
};

// A function, since families in other files are constructed in no fixed order with this file's statics.
std::vector<Family::Entry>& all_cases() {
  static std::vector<Family::Entry> cases;
  return cases;
}

std::vector<std::string> split_at_commas(const std::string& list) {
  std::vector<std::string> parts;
  std::istringstream stream(list);
  for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
  return parts;
}

// CUB is given its lengths as `int`, which is its fastest form.
size_t parse_size(const std::string& text) {
  size_t size = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, size).ptr != end || size == 0 || size > INT_MAX) {
    throw std::invalid_argument("`" + text + "` is not a size from 1 to " + std::to_string(INT_MAX));
  }
  return size;
}

Options parse_options(int count, char** arguments) {
  Options options;
  for (int i = 1; i < count; i++) {
    std::string flag = arguments[i];
    if (flag == "--digests") {
      options.is_digested = true;
      continue;
    }
    auto values = split_at_commas(++i < count ? arguments[i] : "");
    if (values.empty()) throw std::invalid_argument(usage);
    if (flag == "--families") {
      options.families = values;
    } else if (flag == "--cases") {
      options.cases = values;
    } else if (flag == "--sizes") {
      options.sizes.resize(values.size());
      std::transform(values.begin(), values.end(), options.sizes.begin(), parse_size);
    } else {
      throw std::invalid_argument(usage);
    }
  }
  return options;
}

std::vector<Family::Entry> cases_of(const std::vector<std::string>& families) {
  if (families.empty()) return all_cases();
  std::vector<Family::Entry> cases;
  for (const auto& family : families) {
    size_t earlier = cases.size();
    for (const auto& entry : all_cases()) {
      if (entry.family == family) cases.push_back(entry);
    }
    if (cases.size() == earlier) throw std::invalid_argument("no family is named `" + family + "`");
  }
  return cases;
}

std::vector<Family::Entry> select_cases(const Options& options) {
  const auto& substrings = options.cases;
  std::vector<Family::Entry> selected;
  for (const auto& entry : cases_of(options.families)) {
    auto matches = [&](const std::string& part) { return std::string(entry.name).find(part) != std::string::npos; };
    if (std::any_of(substrings.begin(), substrings.end(), matches)) selected.push_back(entry);
  }
  if (selected.empty()) throw std::invalid_argument("no case has such a name");
  return selected;
}

double median_microseconds(const Case& c, const Case::Action& call, const Case::Action& reset, bool waits = true) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> samples(c.is_digested ? 1 : c.n <= 1 << 24 ? c.calls.small : c.calls.large);
  for (double& sample : samples) {
    reset();
    check(cudaDeviceSynchronize());
    auto start = Clock::now();
    call();
    if (waits) check(cudaDeviceSynchronize());
    sample = std::chrono::duration<double, std::micro>(Clock::now() - start).count();
  }
  auto median = samples.begin() + samples.size() / 2;
  std::nth_element(samples.begin(), median, samples.end());
  return *median;
}

void print_row(const Case& c, const char* implementation, double microseconds) {
  if (c.is_digested) return;
  std::printf("%s,%s,%zu,%.1f\n", c.name.c_str(), implementation, c.n, microseconds);
  std::fflush(stdout);
}

}  // namespace

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

Family::Family(Calls calls, std::initializer_list<Entry> entries, const char* file) {
  std::string family = std::filesystem::path(file).stem();
  for (const Entry& entry : entries) all_cases().push_back({entry.name, entry.run, calls, family});
}

void Case::time(const char* implementation, const Action& call, const Action& reset) const {
  print_row(*this, implementation, median_microseconds(*this, call, reset));
}

void Case::time_blocking(const char* implementation, const Action& call, const Action& reset) const {
  print_row(*this, implementation, median_microseconds(*this, call, reset, false));
}

void Case::time_fastest(const char* implementation, std::initializer_list<Action> ways) const {
  double fastest = INFINITY;
  for (const Action& way : ways) fastest = std::min(fastest, median_microseconds(*this, way, [] {}));
  print_row(*this, implementation, fastest);
}

void Case::time_cub(const std::function<cudaError_t(void*, size_t&)>& call) const {
  size_t bytes = 0;
  check(call(nullptr, bytes));
  // CUB takes a null pointer as the question of size, so the scratch is never empty.
  auto scratch = room_for<u8>(std::max<size_t>(bytes, 1));
  time("cub", [&] { check(call(raw(scratch), bytes)); });
}

// Prints the length in bytes, and the 64-bit FNV-1a hash.
void Case::digest_bytes(const void* start, size_t count) const {
  if (!is_digested) return;
  std::vector<u8> bytes(count);
  if (count > 0) check(cudaMemcpy(bytes.data(), start, count, cudaMemcpyDefault));
  u64 hash = 0xcbf29ce484222325;
  for (u8 byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  std::printf("%s,peer,%zu,%zu:%016" PRIx64 "\n", name.c_str(), n, count, hash);
  std::fflush(stdout);
}

int main(int count, char** arguments) {
  try {
    Options options = parse_options(count, arguments);
    auto cases = select_cases(options);
    for (size_t n : options.sizes) {
      for (const auto& entry : cases) entry.run(Case{entry.name, n, entry.calls, options.is_digested});
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "peers: %s\n", error.what());
    return 1;
  }
}
