#include <set>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "io/exports/exports.h"

namespace bezmap {
namespace {

// A message of onnx.proto, written by the numbers of its fields.
class Message {
 public:
  Message& Add(int field, int64_t value) {
    google::protobuf::UnknownFieldSet set;
    set.AddVarint(field, value);
    return Append(set);
  }
  Message& Add(int field, const std::string& value) {
    google::protobuf::UnknownFieldSet set;
    set.AddLengthDelimited(field, value);
    return Append(set);
  }
  Message& Add(int field, const Message& value) {
    return Add(field, value.bytes_);
  }

  const std::string& bytes() const { return bytes_; }

 private:
  Message& Append(const google::protobuf::UnknownFieldSet& set) {
    std::string more;
    static_cast<void>(set.SerializeToString(&more));
    bytes_ += more;
    return *this;
  }

  std::string bytes_;
};

// The fields and the enums of onnx.proto.
enum ModelField { kIrVersion = 1, kProducer = 2, kGraph = 7, kOpset = 8 };
enum GraphField {
  kNode = 1,
  kGraphName = 2,
  kInitializer = 5,
  kGraphInput = 11,
  kGraphOutput = 12
};
enum NodeField {
  kNodeInput = 1,
  kNodeOutput = 2,
  kOperator = 4,
  kAttribute = 5,
  kDomain = 7
};
enum AttributeField {
  kAttributeName = 1,
  kInt = 3,
  kInts = 8,
  kStrings = 9,
  kAttributeType = 20
};
enum AttributeType { kIntType = 2, kIntsType = 7, kStringsType = 8 };
enum TensorField {
  kDims = 1,
  kDataType = 2,
  kStringData = 6,
  kTensorName = 8,
  kRawData = 9
};
enum DataType { kInt64 = 7, kString = 8, kDouble = 11 };

constexpr const char* kMlDomain = "ai.onnx.ml";

Message Attribute(const std::string& name, AttributeType type) {
  return Message().Add(kAttributeName, name).Add(kAttributeType, type);
}

Message Integer(const std::string& name, int64_t value) {
  return Attribute(name, kIntType).Add(kInt, value);
}

// The ValueInfoProto of a tensor of shape (rows, 1).
Message ColumnInfo(const std::string& name, DataType type) {
  const Message shape =
      Message().Add(1, Message().Add(2, "rows")).Add(1, Message().Add(1, 1));
  return Message().Add(1, name).Add(
      2, Message().Add(1, Message().Add(1, type).Add(2, shape)));
}

// Each method returns the name of the value that it adds.
class Graph {
 public:
  // `inputs` keep their names, whatever else is added.
  explicit Graph(std::set<std::string> inputs) : names_(std::move(inputs)) {
    graph_.Add(kGraphName, "bezmap");
  }

  std::string Input(const std::string& name, DataType type) {
    graph_.Add(kGraphInput, ColumnInfo(name, type));
    return name;
  }

  void Output(const std::string& wanted, const std::string& value,
              DataType type) {
    const std::string name = Unused(wanted);
    graph_.Add(kNode, Message()
                          .Add(kNodeInput, value)
                          .Add(kNodeOutput, name)
                          .Add(kOperator, "Identity"));
    graph_.Add(kGraphOutput, ColumnInfo(name, type));
  }

  std::string Apply(const std::string& name,
                    const std::vector<std::string>& inputs,
                    const std::vector<Message>& attributes = {},
                    const std::string& domain = "") {
    std::string output = Unused(absl::StrCat("#", names_.size()));
    Message node;
    for (const std::string& input : inputs) node.Add(kNodeInput, input);
    for (const Message& attribute : attributes) node.Add(kAttribute, attribute);
    graph_.Add(kNode, node.Add(kNodeOutput, output)
                          .Add(kOperator, name)
                          .Add(kDomain, domain));
    return output;
  }

  std::string Numbers(const Matrix& values) {
    return Constant(
        Message()
            .Add(kDims, values.rows())
            .Add(kDims, values.cols())
            .Add(kDataType, kDouble)
            .Add(kRawData,
                 std::string(reinterpret_cast<const char*>(values.data()),
                             values.size() * sizeof(double))));
  }

  std::string Texts(const std::vector<std::string>& texts) {
    Message tensor =
        Message().Add(kDims, std::ssize(texts)).Add(kDataType, kString);
    for (const std::string& text : texts) tensor.Add(kStringData, text);
    return Constant(tensor);
  }

  std::string Column(const std::string& matrix, int64_t column) {
    const std::string index = Constant(
        Message()
            .Add(kDims, 1)
            .Add(kDataType, kInt64)
            .Add(kRawData, std::string(reinterpret_cast<const char*>(&column),
                                       sizeof column)));
    return Apply("Gather", {matrix, index}, {Integer("axis", 1)});
  }

  // `value` where `test` is not NaN.
  std::string IfKnown(const std::string& test, const std::string& value,
                      const std::string& otherwise) {
    return Apply("Where", {Apply("Equal", {test, test}), value, otherwise});
  }

  const Message& message() const { return graph_; }

 private:
  std::string Unused(std::string name) {
    while (!names_.insert(name).second) name += '_';
    return name;
  }

  std::string Constant(Message tensor) {
    std::string name = Unused(absl::StrCat("#", names_.size()));
    graph_.Add(kInitializer, tensor.Add(kTensorName, name));
    return name;
  }

  Message graph_;
  std::set<std::string> names_;
};

std::string EffectOfText(const Model& model, const Input& input, Index first,
                         Graph& graph) {
  Message keys = Attribute("keys_strings", kStringsType);
  Message values = Attribute("values_int64s", kIntsType);
  for (const auto& [text, level] : SpellingsOfLevels(model, input)) {
    keys.Add(kStrings, text);
    values.Add(kInts, level);
  }
  const std::string levels = graph.Apply(
      "LabelEncoder", {graph.Input(input.name, kString)},
      {keys, values, Integer("default_int64", std::ssize(input.levels))},
      kMlDomain);
  return graph.Apply(
      "Flatten",
      {graph.Apply(
          "Gather",
          {graph.Numbers(EffectsOfLevels(model, input, first)), levels})});
}

// A column for each linear predictor.
std::string Predictors(const Model& model, Graph& graph) {
  const Schema& schema = model.schema;
  std::string sum = graph.Numbers(model.intercepts.transpose());
  const auto add = [&](const std::string& term) {
    sum = graph.Apply("Add", {sum, term});
  };
  std::vector<std::string> columns;
  std::vector<Index> features;
  for (Index next = 0; const Input& input : schema.inputs) {
    const Index first = std::exchange(next, next + input.width());
    if (input.levels.empty()) {
      columns.push_back(graph.Input(input.name, kDouble));
      features.push_back(first);
    } else {
      add(EffectOfText(model, input, first, graph));
    }
  }
  if (!columns.empty()) {
    std::string numbers = graph.Apply("Concat", columns, {Integer("axis", 1)});
    if (schema.impute)
      numbers = graph.IfKnown(
          numbers, numbers, graph.Numbers(schema.fills(features).transpose()));
    add(graph.Apply(
        "MatMul",
        {numbers,
         graph.Numbers(model.coefficients(Eigen::all, features).transpose())}));
  }
  if (!schema.offset_column.empty())
    add(graph.Input(schema.offset_column, kDouble));
  return sum;
}

}  // namespace

std::string ToOnnx(const Model& model) {
  const Schema& schema = model.schema;
  std::set<std::string> inputs = {schema.offset_column};
  for (const Input& input : schema.inputs) inputs.insert(input.name);
  Graph graph(std::move(inputs));

  std::string values = Predictors(model, graph);
  const Family::Link link = model.family->traits().link;
  if (link == Family::Link::kLog) values = graph.Apply("Exp", {values});
  if (link == Family::Link::kLogit)
    values =
        graph.Apply("Concat", {graph.Apply("Sub", {values, values}), values},
                    {Integer("axis", 1)});
  const std::vector<std::string> names = model.ColumnNames();
  auto name = names.begin();
  if (!schema.classes.empty()) {
    const std::string likeliest = graph.Apply(
        "Gather", {graph.Texts(schema.classes),
                   graph.Apply("ArgMax", {values}, {Integer("axis", 1)})});
    graph.Output(
        *name++,
        graph.IfKnown(graph.Column(values, 0), likeliest, graph.Texts({""})),
        kString);
    values = graph.IfKnown(values, graph.Apply("Softmax", {values}), values);
  }
  for (int64_t column = 0; name != names.end(); ++name)
    graph.Output(*name, graph.Column(values, column++), kDouble);

  // The versions of ONNX 1.8, whose operators all take doubles.
  return Message()
      .Add(kIrVersion, 7)
      .Add(kProducer, "bezmap")
      .Add(kOpset, Message().Add(1, "").Add(2, 13))
      .Add(kOpset, Message().Add(1, kMlDomain).Add(2, 2))
      .Add(kGraph, graph.message())
      .bytes();
}

}  // namespace bezmap
