// Times msv_check and simdjson's parse on each workload named on standard input, and answers with a line of JSON.
#include <chrono>
#include <iostream>
#include <moonsieve.h>
#include <simdjson.h>
#include <vector>

using texts_t = std::vector<simdjson::padded_string>;

template <typename call_t> static double nanoseconds(const texts_t &texts, double seconds, call_t call) {
  auto start = std::chrono::steady_clock::now();
  std::chrono::duration<double> elapsed{};
  size_t count = 0;
  for (; elapsed.count() < seconds; elapsed = std::chrono::steady_clock::now() - start, count += texts.size())
    for (const auto &text : texts)
      if (!call(text))
        std::abort();
  return elapsed.count() * 1e9 / count;
}

int main() {
  msv_workspace *ws = msv_workspace_new(nullptr);
  simdjson::dom::parser reader, parser;
  std::string path;
  for (double seconds; std::cin >> path >> seconds;) {
    simdjson::dom::element workload = reader.load(path);
    std::string_view source = workload["schema_text"];
    msv_status expected = bool(workload["valid"]) ? MSV_OK : MSV_INVALID;
    texts_t texts;
    for (std::string_view text : workload["texts"])
      texts.emplace_back(text);
    msv_schema *schema;
    if (msv_compile(ws, source.data(), source.size(), nullptr, &schema) != MSV_OK)
      return 1;
    auto check = [&](auto &text) { return msv_check(ws, schema, text.data(), text.size()) == expected; };
    auto parse = [&](auto &text) { return !parser.parse(text).error(); };
    std::cout << "{\"msv_check\":" << nanoseconds(texts, seconds, check)
              << ",\"simdjson\":" << nanoseconds(texts, seconds, parse) << "}" << std::endl;
    msv_schema_free(schema);
  }
  msv_workspace_free(ws);
}
