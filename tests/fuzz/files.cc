// Every reader of text that users give. The first byte picks one.
#include "io/files.h"

#include "client/penalty_options.h"
#include "client/training_data.h"
#include "io/control_points.h"
#include "io/data_file.h"
#include "io/weights.h"
#include "proto/coding.h"
#include "server/transport/gate.h"
#include "spdlog/spdlog.h"
#include "tests/fuzz/seeds.h"
#include "tests/support.h"

namespace bezmap {
namespace {

void ReadData(const std::string& path, char kind) {
  v1::SessionSpec spec;
  v1::BuiltinProblem& problem = *spec.mutable_builtin();
  problem.set_family(kind == 'b' ? v1::BuiltinProblem::FAMILY_BINOMIAL
                                 : v1::BuiltinProblem::FAMILY_POISSON);
  v1::DataRecipe& recipe = *problem.mutable_recipe();
  recipe.set_target("y");
  recipe.set_folds(2);
  if (kind == 'w') {
    recipe.set_weight_column("w");
    recipe.set_offset_column("o");
    recipe.set_cv_group("g");
  }
  recipe.set_impute(kind == 'i');
  if (kind == 'i') recipe.set_time_column("g");
  if (!ReadTrainingData(path, {}, spec).ok()) return;
  ReadSessionData(path, spec).IgnoreError();
  for (const Purpose purpose : {Purpose::kScoring, Purpose::kPrediction}) {
    Schema schema = SchemaOf(problem).value();
    ReadDataFile(path, ReadFile(path).value(), schema, purpose).IgnoreError();
  }
}

void ReadPenalties(const std::string& path, const std::string& text) {
  v1::BuiltinProblem problem;
  SetSchema({.inputs = {{"a"}, {"b"}, {"c", {"u", "v", "w"}}}}, problem);
  // Without '=', the text would be taken for some other file's path.
  for (const PenaltyOptions& options : {PenaltyOptions{.penalty = text},
                                        {"group", true, path},
                                        {.factors = {path}},
                                        {.lower = {"a=" + text}}}) {
    DescribePenalties(options, problem).IgnoreError();
  }
}

void Read(char kind, const std::string& text) {
  static const Scratch kScratch;
  static const Spec kSpec = ParseSpec(CustomSession(2, 1)).value();
  spdlog::set_level(spdlog::level::off);
  const std::string path =
      kScratch.Path(kind == 'j' ? "f.json" : (kind == 'y' ? "f.yml" : "f.csv"));
  std::ofstream(path, std::ios::binary) << text;
  if (kind == 'c' || kind == 'j' || kind == 'y') {
    ReadControlPoints(path).IgnoreError();
  } else if (kind == 'p') {
    ReadPenalties(path, text);
  } else if (kind == 't') {
    ParseGrants(text).IgnoreError();
    Endpoint::Parse(text).IgnoreError();
    IsLoopback(text);
  } else if (kind == 'n') {
    const absl::StatusOr<Table> table =
        Table::OpenNumbers(path, static_cast<int>(text.size() % 3));
    if (table.ok()) ReadWeights(*table, *kSpec.problem).IgnoreError();
  } else {
    ReadData(path, kind);
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0)
    Read(static_cast<char>(data[0]),
         {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned random) {
  return MutateOrSeed(
      {"aTitle\n,a,t,y\n0,\"1,5\",u,2\n1,3,v,1\n2,4,u,1\n",
       "ia,g,t,y\n1,2024-01-02,u,1\n,3/4/2024,NA,2\n2,5 May 2024,v,0\n",
       "ba;y\n1;no\n2;yes\n3;no\n4;yes\n",
       "wa\tw\to\tg\ty\n1\t1\t0\tp\t1\n2\t2\t1\tq\t2\n3\t0\t1\tq\t0\n",
       "a1 qid:1 1:2 3:4 # c\n2 2:1\n", "c\"(1, 0)\",1,2\n\"(0, 1)\",3,4\n",
       R"x(j{"(1, 0)": [1], "(0, 1)": [2]})x", "y(1, 0): [1]\n(0, 1):\n- 2\n",
       "pa,1\nb,2\nc,1\n", "pl1,fused", "tread x p\nadmin y\n", "t127.0.0.1:1",
       "n# f0 f1\n0.5 0.5 # c\n"},
      data, size, most, random);
}

}  // namespace bezmap
