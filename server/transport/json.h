#ifndef BEZMAP_SERVER_TRANSPORT_JSON_H_
#define BEZMAP_SERVER_TRANSPORT_JSON_H_

#include <string>

#include "bezmap/v1/service.pb.h"

namespace bezmap {

// In Protobuf's JSON mapping, with the fields that are at their defaults.
std::string ToJson(const google::protobuf::Message& message);

// The same, many times as fast.
std::string ToJson(v1::BatchQueryResponse table);

}  // namespace bezmap

#endif  // BEZMAP_SERVER_TRANSPORT_JSON_H_
