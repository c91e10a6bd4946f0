#ifndef BEZMAP_PROTO_QUESTIONS_H_
#define BEZMAP_PROTO_QUESTIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "bezmap/v1/service.pb.h"
#include "core/map/trade_off.h"
#include "proto/spec.h"

namespace bezmap {

// The positions of these objectives, in the order given. Each may be named
// once.
absl::StatusOr<std::vector<int>> FindObjectives(
    const Problem& problem, const std::vector<std::string>& names);

absl::StatusOr<TradeOff> FromProto(const v1::FindTradeOffRequest& request,
                                   const Spec& spec);

}  // namespace bezmap

#endif  // BEZMAP_PROTO_QUESTIONS_H_
