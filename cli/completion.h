#ifndef BEZMAP_CLI_COMPLETION_H_
#define BEZMAP_CLI_COMPLETION_H_

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace bezmap {

// What may follow the word `previous` and begin with `start`, in a command with
// these flags. Empty where a shell should offer files.
std::vector<std::string> Complete(std::span<const Flag> flags,
                                  const std::string& previous,
                                  const std::string& start);

}  // namespace bezmap

#endif  // BEZMAP_CLI_COMPLETION_H_
