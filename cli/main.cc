#include <array>
#include <exception>
#include <iostream>
#include <type_traits>

#include "CLI/CLI.hpp"
#include "absl/synchronization/mutex.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "spdlog/sinks/stdout_sinks.h"
#include "spdlog/spdlog.h"

namespace bezmap {
namespace {

struct Entry {
  const char* name;
  std::unique_ptr<Command> (*make)();
  const char* summary;
};

constexpr std::array<Entry, 19> kCommands = {{
    {"tune", MakeTune, "Map a penalized regression and select its best models"},
    {"query", MakeQuery, "Print the model at any weights, as CSV"},
    {"select", MakeSelect,
     "Print the model that a rule picks, or that best meets a goal"},
    {"predict", MakePredict, "Print a model's predictions for new rows"},
    {"score", MakeScore, "Measure how well a model predicts fresh rows"},
    {"fit", MakeFit,
     "Fit a map to solutions of your own, with or without weights"},
    {"plan", MakePlan,
     "Compare the fitting methods' risks, and list weights to solve"},
    {"split", MakeSplit, "Cut a simplex in two along an edge"},
    {"serve", MakeServe, "Run the server"},
    {"worker", MakeWorker, "Solve a server's tasks"},
    {"status", MakeStatus,
     "List a server's sessions, or describe one or a map file"},
    {"submit", MakeSubmit,
     "Send weights and solutions of your own to a session"},
    {"export", MakeExport,
     "Save a model as SQL or ONNX, or a map as a file or as control points"},
    {"update", MakeUpdate, "Pause a session, resume it, or refine it further"},
    {"alias", MakeAlias,
     "Point a lasting name to a session, move it back, or list such names"},
    {"delete", MakeDelete, "Delete sessions, or one sample"},
    {"backup", MakeBackup, "Copy a store to a file, while it is in use"},
    {"restore", MakeRestore, "Copy a backup to a new or empty store"},
    {"health", MakeHealth, "Succeed if the server can serve"},
}};

void AddFlag(CLI::App& app, const Flag& flag) {
  CLI::Option* option = std::visit(
      [&]<typename Value>(Value* value) {
        if constexpr (std::is_same_v<Value, bool>) {
          return app.add_flag(flag.name, *value, flag.help);
        } else {
          // An empty shell variable must not pass for a flag that was left out.
          return app.add_option(flag.name, *value, flag.help)
              ->capture_default_str()
              ->check([](const std::string& text) {
                return text.empty() ? "the value is empty" : "";
              });
        }
      },
      flag.value);
  if (flag.variable != nullptr) option->envname(flag.variable);
  // A repeated flag takes one value each time.
  option->allow_extra_args(false)->required(flag.need == kRequired);
}

// For the scripts in completions/. The last word is the one being typed.
void PrintCompletions(const std::vector<std::string>& words) {
  for (const Entry& entry : kCommands) {
    if (words.size() == 1 && std::string(entry.name).starts_with(words[0]))
      std::cout << entry.name << '\n';
    if (words.size() == 1 || words[0] != entry.name) continue;
    for (const std::string& word :
         Complete(entry.make()->Flags(), words.end()[-2], words.back()))
      std::cout << word << '\n';
  }
}

int Main(int argc, char** argv) {
  if (argc > 2 && argv[1] == std::string("--complete")) {
    PrintCompletions({argv + 2, argv + argc});
    return 0;
  }
  // Some systems build Abseil with this check on, which slows every gRPC call.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  CLI::App app("Multi-objective hyperparameter tuning with Bezier simplices.",
               "bezmap");
  app.set_version_flag("--version", "bezmap " BEZMAP_VERSION);
  app.require_subcommand(0, 1);
  std::vector<std::pair<CLI::App*, std::unique_ptr<Command>>> commands;
  for (const Entry& entry : kCommands) {
    auto& [parser, command] = commands.emplace_back(
        app.add_subcommand(entry.name, entry.summary), entry.make());
    for (const Flag& flag : command->Flags()) AddFlag(*parser, flag);
  }
  CLI11_PARSE(app, argc, argv);

  spdlog::set_default_logger(spdlog::stderr_logger_mt("bezmap"));
  spdlog::set_pattern("bezmap: %v");
  spdlog::set_level(spdlog::level::warn);
  for (const auto& [parser, command] : commands) {
    if (!parser->parsed()) continue;
    absl::Status status = command->Run();
    if (!std::cout.flush()) {
      status.Update(absl::DataLossError("cannot write to standard output"));
    }
    if (status.ok()) return 0;
    std::cerr << "bezmap: " << status.message() << '\n';
    return 1;
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace

}  // namespace bezmap

int main(int argc, char** argv) {
  try {
    return bezmap::Main(argc, argv);
  } catch (const std::exception& exception) {
    std::cerr << "bezmap: " << exception.what() << '\n';
    return 1;
  }
}
