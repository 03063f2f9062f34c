#pragma once

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <exception>
#include <memory>

#include "fetch/transfer.hpp"

namespace provision::fetch {

// An answer says how one request ended.
struct Answer {
  CURLcode code = CURLE_OK;
  std::string reason;     // This is libcurl's text for `code`.
  long status = 0;        // The status is 0 if the server never answered.
  long proxy_status = 0;  // The proxy gave this to the request for a tunnel.
  std::string redirect;
  std::chrono::seconds retry_after{};
};

inline bool is_success(long status) {
  return status / 100 == 2;
}

// The client holds the connections and settings that requests share.
class HttpClient {
 public:
  explicit HttpClient(const Network& network);
  HttpClient(const HttpClient&) = delete;
  HttpClient& operator=(const HttpClient&) = delete;
  ~HttpClient();

  // Moves all requests on, after waiting up to `time` for something to happen.
  void advance(std::chrono::milliseconds time);

 private:
  friend class HttpRequest;
  const std::optional<Path>& authorities();

  const Network& m_network;
  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> m_handle;
  std::optional<Path> m_authorities;
  std::optional<Path> m_scratch;
};

// A request hands a good answer to `transfer`, and drops the body of any other. It follows no
// redirect, because libcurl would keep the first address's proxy for another scheme.
class HttpRequest {
 public:
  HttpRequest(HttpClient& client, const std::string& url, Transfer& transfer);
  HttpRequest(const HttpRequest&) = delete;
  HttpRequest& operator=(const HttpRequest&) = delete;
  ~HttpRequest();

  // The result is unset until the request has ended. Throws what the transfer threw.
  std::optional<Answer> answer();

 private:
  friend class HttpClient;
  template <typename Value>
  void set(CURLoption option, Value value);
  template <typename Value>
  [[nodiscard]] Value get(CURLINFO info) const;
  void choose_route(const std::string& url);
  static size_t on_data(char* data, size_t size, size_t count, void* self);
  static size_t on_header(char* data, size_t size, size_t count, void* self);
  bool accept(std::string_view data);
  void begin_once();

  HttpClient& m_client;
  Transfer& m_transfer;
  std::array<char, CURL_ERROR_SIZE> m_reason{};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> m_handle;
  std::string m_proxy;
  std::string m_encoding;
  enum class Body { awaited, wanted, declined } m_body = Body::awaited;
  size_t m_dropped = 0;
  std::exception_ptr m_thrown;
  std::optional<CURLcode> m_result;
};

}  // namespace provision::fetch
