#include "cli/flag_values.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/status.h"
#include "io/names.h"

namespace bezmap {

std::vector<std::string> SplitList(const std::string& text) {
  if (text.empty()) return {};
  std::vector<std::string> parts = absl::StrSplit(text, ',');
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

absl::StatusOr<std::map<std::string, std::string>> ParseLabels(
    const std::vector<std::string>& texts) {
  std::map<std::string, std::string> labels;
  for (const std::string& text : texts) {
    const size_t sign = text.find('=');
    if (sign == std::string::npos || !IsUtf8(text))
      return Invalid("--label is '", text, "' but must be KEY=VALUE");
    if (!labels.emplace(text.substr(0, sign), text.substr(sign + 1)).second)
      return Invalid("--label gives '", text.substr(0, sign), "' twice");
  }
  return labels;
}

absl::StatusOr<int> ParseChoice(const google::protobuf::EnumDescriptor& choices,
                                const std::string& prefix,
                                const std::string& text) {
  if (text.empty()) return 0;
  std::vector<std::string> names;
  for (int i = 1; i < choices.value_count(); ++i) {
    names.push_back(absl::StrReplaceAll(absl::AsciiStrToLower(absl::StripPrefix(
                                            choices.value(i)->name(), prefix)),
                                        {{"_", "-"}}));
    if (names.back() == absl::AsciiStrToLower(text))
      return choices.value(i)->number();
  }
  return Invalid("'", text, "' is not one of ", absl::StrJoin(names, ", "));
}

}  // namespace bezmap
