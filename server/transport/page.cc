#include "server/transport/page.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/bezier/faces.h"
#include "proto/digest.h"
#include "proto/session_name.h"
#include "server/transport/json.h"

// The assembler reads the bundles in far faster than a compiler would.
asm(".section .rodata\n"
    "bezmap_page_script: .incbin \"" BEZMAP_PAGE_DIR
    "/page.js\"\n.byte 0\n"
    "bezmap_page_style: .incbin \"" BEZMAP_PAGE_DIR
    "/page.css\"\n.byte 0\n"
    ".previous");
extern "C" const char bezmap_page_script[];
extern "C" const char bezmap_page_style[];

namespace bezmap {
namespace {

// A report should be small enough to mail.
constexpr size_t kMaxReportBytes = 10'000'000;
constexpr size_t kMaxReportFaces = 10;
// That of the live page. It is lowered until the report fits.
constexpr int kReportResolution = 101;

// `data` is JSON.
std::string Page(const std::string& data) {
  // Only this script may run, and it may call nothing but its own server.
  const std::string policy = absl::StrCat(
      "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; "
      "base-uri 'none'; form-action 'none'; "
      "script-src 'sha256-",
      absl::Base64Escape(Sha256({bezmap_page_script})), "'",
      data == "null" ? "; connect-src 'self'" : "");
  return absl::StrCat(
      "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport "
      "content=\"width=device-width\">"
      "<meta http-equiv=Content-Security-Policy content=\"",
      policy,
      "\"><link rel=icon href=data:,>"
      "<title>bezmap</title><style>",
      bezmap_page_style,
      "</style><body>"
      "<script id=report type=application/json>",
      absl::StrReplaceAll(data, {{"<", "\\u003c"}}),
      "</script>"
      "<script>",
      bezmap_page_script, "</script></body></html>\n");
}

absl::StatusOr<std::string> ViewsAsJson(Api& api, const std::string& name,
                                        const v1::Session& session,
                                        int resolution) {
  const int objectives = session.objectives_size();
  std::vector<Face> faces = FacesOf(objectives, std::min(objectives, 3));
  faces.resize(std::min(faces.size(), kMaxReportFaces));
  std::vector<std::string> views;
  for (const Face& face : faces) {
    v1::GetViewRequest request;
    request.set_session(Pinned(name, session.uid()));
    request.set_resolution(
        static_cast<int>(resolution / std::sqrt(faces.size())));
    for (const int objective : face)
      request.add_face(session.objectives(objective));
    BEZMAP_ASSIGN_OR_RETURN(const v1::View view, api.GetView(request, {}));
    views.push_back(ToJson(view));
  }
  return absl::StrJoin(views, ",");
}

}  // namespace

const std::string& LivePage() {
  static const std::string kPage = Page("null");
  return kPage;
}

absl::StatusOr<std::string> MakeReport(Api& api, const std::string& session,
                                       const std::string& title) {
  BEZMAP_ASSIGN_OR_RETURN(const v1::Session whole, api.FindSession(session));
  v1::Session summary;
  summary.set_name(title);
  *summary.mutable_status() = whole.status();
  summary.mutable_status()->clear_selected();
  summary.mutable_status()->clear_workers();
  for (int resolution = kReportResolution;; resolution = resolution * 4 / 5) {
    BEZMAP_ASSIGN_OR_RETURN(const std::string views,
                            ViewsAsJson(api, session, whole, resolution));
    std::string page = Page(absl::StrCat("{\"session\":", ToJson(summary),
                                         ",\"views\":[", views, "]}"));
    if (page.size() <= kMaxReportBytes) return page;
  }
}

}  // namespace bezmap
