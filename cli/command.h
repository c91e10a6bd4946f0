#ifndef BEZMAP_CLI_COMMAND_H_
#define BEZMAP_CLI_COMMAND_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"

namespace bezmap {

// A flag, or a positional argument if its name has no dashes.
struct Flag {
  enum class Need { kOptional, kRequired };

  const char* name;
  // Holds the default until the command line is parsed.
  std::variant<bool*, int*, uint64_t*, double*, std::string*,
               std::optional<int>*, std::optional<double>*,
               std::vector<std::string>*>
      value;
  const char* help;
  Need need = Need::kOptional;
  // A variable of the environment that stands in for it.
  const char* variable = nullptr;
};

inline constexpr Flag::Need kRequired = Flag::Need::kRequired;

// A subcommand of `bezmap`. Results go to standard output and everything else
// to standard error.
class Command {
 public:
  virtual ~Command() = default;

  // The values are members of the command.
  virtual std::vector<Flag> Flags() = 0;
  virtual absl::Status Run() = 0;
};

std::unique_ptr<Command> MakeAlias();
std::unique_ptr<Command> MakeBackup();
std::unique_ptr<Command> MakeDelete();
std::unique_ptr<Command> MakeExport();
std::unique_ptr<Command> MakeFit();
std::unique_ptr<Command> MakeHealth();
std::unique_ptr<Command> MakePlan();
std::unique_ptr<Command> MakePredict();
std::unique_ptr<Command> MakeQuery();
std::unique_ptr<Command> MakeRestore();
std::unique_ptr<Command> MakeScore();
std::unique_ptr<Command> MakeSelect();
std::unique_ptr<Command> MakeServe();
std::unique_ptr<Command> MakeSplit();
std::unique_ptr<Command> MakeStatus();
std::unique_ptr<Command> MakeSubmit();
std::unique_ptr<Command> MakeTune();
std::unique_ptr<Command> MakeUpdate();
std::unique_ptr<Command> MakeWorker();

}  // namespace bezmap

#endif  // BEZMAP_CLI_COMMAND_H_
