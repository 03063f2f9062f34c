#include "fetch/fault.hpp"

#include <fmt/core.h>

namespace provision::fetch {
namespace {

using FaultKind = Fault::Kind;

constexpr const char* k_try_later = "try again later, or name another source with --mirror FROM=TO";
constexpr const char* k_proxy_login =
    "give the proxy's user and password in its address: http://USER:PASSWORD@HOST:PORT";

FaultKind kind_of(long status) {
  return status == 408 || status == 429 || status / 100 == 5 ? FaultKind::passing
                                                             : FaultKind::lasting;
}

Fault diagnose_status(long status) {
  const auto fault = [&](std::string_view meaning, const char* hint) {
    return Fault{kind_of(status), fmt::format("the server answered {}{}", status, meaning), hint};
  };
  switch (status) {
    case 401:
      return fault(" (login needed)", "put a valid login for this host into ~/.netrc");
    case 403:
      return fault(" (forbidden)", "if the file needs a login, put it into ~/.netrc");
    case 404:
    case 410:
      return fault(" (not found)",
                   "check the address, or name another source with --mirror FROM=TO");
    case 407:
      return {FaultKind::lasting, "the proxy answered 407 (login needed)", k_proxy_login};
    default:
      return fault("", kind_of(status) == FaultKind::passing ? k_try_later : "");
  }
}

Fault diagnose_connection(const Answer& answer) {
  switch (answer.code) {
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
      return {FaultKind::unreachable, answer.reason,
              "check the address, the network, and http_proxy and https_proxy"};
    case CURLE_PEER_FAILED_VERIFICATION:
      return {FaultKind::lasting, "the server's certificate is not trusted: " + answer.reason,
              "if your site has its own certificate authority, name its file with --ca-file"};
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_PARTIAL_FILE:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return {FaultKind::passing, answer.reason, k_try_later};
    default:
      return {FaultKind::lasting, answer.reason};
  }
}

}  // namespace

Fault diagnose(const Answer& answer) {
  if (answer.proxy_status != 0 && !is_success(answer.proxy_status)) {
    return {kind_of(answer.proxy_status), fmt::format("the proxy answered {}", answer.proxy_status),
            answer.proxy_status == 407 ? k_proxy_login : "check https_proxy and no_proxy"};
  }
  if (answer.status >= 400 || answer.code == CURLE_OK) {
    return diagnose_status(answer.status);
  }
  return diagnose_connection(answer);
}

}  // namespace provision::fetch
