#include "util/redact.hpp"

#include <gtest/gtest.h>

#include "util/assignments.hpp"
#include "util/diff.hpp"

namespace provision {
namespace {

using TextPairs = std::vector<std::pair<std::string, std::string>>;

class Redaction : public testing::Test {
 protected:
  void TearDown() override { forget_secrets(); }
};

TEST_F(Redaction, LeavesHarmlessAddressesAlone) {
  for (const char* text : {
           "ssh://git@git.example/lab/code.git",
           "git+ssh://git@git.example:22/a.git@main",
           "https://forum.example/t/cuda-12-setup/1234/5",
           "https://forum.anaconda.example/t/topic/7",
           "https://h.example/t/reviewed/setup.sh?keyword=a&author=ada&design=b&tokenizer=c",
           "https://h.example/?country_code=NLD1&code=404&passage=1",
           "https://h.example/packages/source/t/torch2trt/a.tar.gz",
           "http://localhost:4873/pkg@1.2.3/a",
           "http://h:8080/code.git@main",
           "http://h:8080/find?mail=ada@lab.example",
           "http://h.example:8080/users/ada@lab.example",
           "https://me:${TOKEN}@h/t/${{ token }}/c?token=${{ token }}&key=$KEY",
           "Authorization: Bearer $TOKEN",
       }) {
    EXPECT_EQ(redact(text), text);
  }
}

TEST_F(Redaction, HidesCredentialsInEachForm) {
  for (const auto& [text, expected] : TextPairs{
           {"https://me:123/abc@h.example/a", "https://***@h.example/a"},
           {"http://ada.l:1#x@127.0.0.1:80/a", "http://***@127.0.0.1:80/a"},
           {"postgres://me:pw@db/a", "postgres://***@db/a"},
           {"git+https://token@h/a", "git+https://***@h/a"},
           {"https://h/a?code=Ab3dEf&apiKey=x&accesstoken=y",
            "https://h/a?code=***&apiKey=***&accesstoken=***"},
           {"https://conda.h/t/letters/mine", "https://conda.h/t/***/mine"},
           {"https://h/t/**********/c", "https://h/t/***/c"},
           {"https://h/${{ a }}/b?token=x", "https://h/${{ a }}/b?token=***"},
           {"> Authorization: Basic bWU6cHc=", "> Authorization: Basic ***"},
       }) {
    EXPECT_EQ(redact(text), expected);
  }
}

TEST_F(Redaction, AChannelsTokenIsOneHoweverItIsSpelled) {
  const std::string channel = "https://me:pw@h/t/letters/mine";
  EXPECT_EQ(without_credentials(channel), "https://h/t/letters/mine");
  keep_channel_token(channel);
  EXPECT_EQ(redact(channel), "https://***@h/t/***/mine");
  EXPECT_EQ(without_credentials(channel), "https://h/mine");
}

TEST_F(Redaction, StoredAddressesKeepAWordThatIsASecretByChance) {
  keep_secret("ubuntu");
  keep_address_secret("Zq7path");
  EXPECT_EQ(hide_credentials("https://a:ubuntu@h/Zq7path/ubuntu2404"),
            "https://***@h/***/ubuntu2404");
}

// The encodings are those that coreutils' base64 and xxd print.
TEST_F(Redaction, HidesASecretInBase64AndHex) {
  keep_secret("open-sesame");
  for (const char* encoded : {"b3Blbi1zZXNhbWU=", "b3Blbi1zZXNhbWUK", "YW9wZW4tc2VzYW1l",
                              "YTpvcGVuLXNlc2FtZQ==", "6f70656e2d736573616d65"}) {
    EXPECT_EQ(redact(std::string("is ") + encoded + "."), "is ***.");
  }
  EXPECT_EQ(redact("c29tZXRoaW5nIGVsc2U="), "c29tZXRoaW5nIGVsc2U=");
}

TEST(AssignedSecrets, AreKnownByNameOrForm) {
  for (const auto& [line, expected] : TextPairs{
           {"export HF_TOKEN='a b'", "export HF_TOKEN=***"},
           {"PGPASSWORD = x", "PGPASSWORD = ***"},
           {R"(  "apiKey":"x",)", R"(  "apiKey":"***)"},
           {"machine h login me password pw", "machine h login me password ***"},
           {"set -gx WANDB_API_KEY 123", "set -gx WANDB_API_KEY ***"},
           {"login hf_0123456789abcdef", "login ***"},
       }) {
    EXPECT_EQ(hide_assigned_secret(line), expected);
  }
  for (const char* line : {"export TOKENIZERS_PARALLELISM=false", "TOKEN=$(cat ~/.token)",
                           "KEY=\"$OTHER\"", "author = ada", "proxy=http://auth-proxy:3128"}) {
    EXPECT_EQ(hide_assigned_secret(line), line);
  }
}

TEST(DiffStyles, SayHowMuchOfTheOldFileIsQuoted) {
  const auto body = [](const DiffStyle& style) {
    const std::string text = unified_diff(Path("/f"), "mine\nkey=1\n", "mine\nkey=2\n", style);
    return text.substr(text.find("@@"));
  };
  EXPECT_EQ(body({}), "@@ -1,2 +1,2 @@\n mine\n-key=***\n+key=2\n");
  EXPECT_EQ(body({.has_context = false}), "@@ -2,1 +2,1 @@\n-key=***\n+key=2\n");
  EXPECT_EQ(body({.old_lines = Quoting::none}), "@@ -2,1 +2,1 @@\n-***\n+key=2\n");
}

}  // namespace
}  // namespace provision
